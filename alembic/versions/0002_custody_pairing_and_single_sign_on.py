"""Custody, pairing and single sign-on"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_NAME_PAYERS = """
UPDATE project SET payer_id = COALESCE(personal_of, (
    SELECT account.id FROM membership JOIN account ON account.id = membership.account_id
    WHERE membership.project_id = project.id AND membership.role = 'owner'
    ORDER BY account.active DESC, account.created LIMIT 1
)) WHERE id <> 'library'
"""


def upgrade() -> None:
    op.create_table(
        "installation",
        sa.Column("slot", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("slot", name=op.f("pk_installation")),
    )
    op.create_table(
        "identity",
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("account_id", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["account.id"], name=op.f("fk_identity_account_id")),
        sa.PrimaryKeyConstraint("issuer", "subject", name=op.f("pk_identity")),
    )
    op.create_index(op.f("ix_identity_account_id"), "identity", ["account_id"])
    op.add_column("worker", sa.Column("obstacle", sa.Text(), nullable=True))

    with op.batch_alter_table("credential") as table:
        table.add_column(sa.Column("parent_id", sa.Text(), nullable=True))
        table.create_index(table.f("ix_credential_parent_id"), ["parent_id"])
        deferred = {"initially": "DEFERRED", "deferrable": True}
        table.create_foreign_key(table.f("fk_credential_parent_id"), "credential", ["parent_id"], ["id"], **deferred)

    naming_accounts = {
        "file": ["deleted_by_id"],
        "run": ["deleted_by_id", "started_by_id"],
        "project": ["deleted_by_id", "payer_id"],
    }
    for name, columns in naming_accounts.items():
        with op.batch_alter_table(name) as table:
            for column in columns:
                table.add_column(sa.Column(column, sa.Text(), nullable=True))
                table.create_foreign_key(table.f(f"fk_{name}_{column}"), "account", [column], ["id"])
            if name != "project":
                table.add_column(sa.Column("awaits_custodian", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_index(op.f("ix_file_project_id_size"), "file", ["project_id", "size"])
    op.create_index(op.f("ix_project_payer_id"), "project", ["payer_id"])
    op.execute(_NAME_PAYERS)
