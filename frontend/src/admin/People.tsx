import { Badge, Checkbox, Group, Menu, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import type { Schemas } from "@/api/types";
import { ActionForm, type Fields, Submit } from "@/common/ActionForm";
import { askText, confirm, showSecret } from "@/common/dialogs";
import { sizeText } from "@/common/format";
import { Section } from "@/common/Heading";
import { Actions, LoadedList } from "@/common/List";
import { useWorkspace } from "@/shell/workspace";

type Account = Schemas["AccountView"];

const QUOTA = {
  label: "Gigabytes",
  description: "Leave it empty for the server's own quota.",
  required: false,
  inputMode: "decimal",
  title: "A number above 0, such as 50 or 2.5",
  pattern: "(?=.*[1-9])\\d*\\.?\\d+",
} as const;

function showLink({ account, link }: Schemas["PasswordLink"]) {
  const explanation = `Pass this on to ${account.name} yourself. It sets their password, and works once, for a week.`;
  showSecret(`A link for ${account.name}`, explanation, "Link", link);
}

export function People() {
  const accounts = useQuery({ queryKey: ["accounts"], queryFn: () => answer(api.GET("/api/v1/accounts")) });
  const invite = async (field: Fields) => {
    const body = { username: field("username"), name: field("name") || null, admin: Boolean(field("admin")) };
    showLink(await answer(api.POST("/api/v1/accounts", { body })));
  };
  return (
    <Section title="People">
      <LoadedList
        query={accounts}
        columns={{
          name: ({ name }) => name,
          "user name": ({ username }) => username,
          standing: (account) => <Standing account={account} />,
          storage: ({ used_bytes, quota_gb }) => sizeText(used_bytes) + (quota_gb ? ` of ${quota_gb} GB` : ""),
          "[actions]": (account) => <AccountActions account={account} />,
        }}
        empty="Nobody has an account."
      />

      <ActionForm action={invite} clears mt="md">
        <Group align="end" gap="sm">
          <TextInput name="username" label="User name" autoComplete="off" autoCapitalize="none" required />
          <TextInput name="name" label="Full name" autoComplete="off" />
          <Checkbox name="admin" label="Administrator" mb={8} />
          <Submit>Invite</Submit>
        </Group>
      </ActionForm>
    </Section>
  );
}

function Standing({ account: { admin, active, has_password } }: { account: Account }) {
  return (
    <Group gap={4}>
      <Badge color={admin ? "tide" : "gray"}>{admin ? "Administrator" : "Member"}</Badge>
      {!active && <Badge color="red">Deactivated</Badge>}
      {active && !has_password && <Badge color="yellow">No password yet</Badge>}
    </Group>
  );
}

function AccountActions({ account }: { account: Account }) {
  const { me } = useWorkspace();
  const { name, admin, active, quota_gb } = account;
  const params = { path: { account_id: account.id } };
  const update = (body: Schemas["AccountUpdate"]) => api.PATCH("/api/v1/accounts/{account_id}", { params, body });
  const { mutate: updateAtOnce } = useMutation({ mutationFn: update });
  const reset = () => answer(api.POST("/api/v1/accounts/{account_id}/reset", { params })).then(showLink);
  const setQuota = (text: string) => update({ quota_gb: text ? Number(text) : null });
  const resetting = "Their password, sessions and tokens stop working. You get a link that sets a new password.";
  const promoting = "They will be able to reset anyone's password, yours too, and to change the library.";
  const deactivating = "Their sessions, tokens and unfinished runs end. Their files and results stay.";
  return (
    <Actions name={name}>
      <Menu.Item onClick={() => askText(`Storage quota of ${name}`, String(quota_gb ?? ""), setQuota, QUOTA)}>
        Set the quota…
      </Menu.Item>
      {account.id !== me.id && (
        <>
          {admin ? (
            <Menu.Item onClick={() => updateAtOnce({ admin: false })}>Make an ordinary member</Menu.Item>
          ) : (
            <Menu.Item
              onClick={() =>
                confirm(`Make ${name} an administrator?`, promoting, "Promote", () => update({ admin: true }))
              }
            >
              Make an administrator…
            </Menu.Item>
          )}
          {active ? (
            <>
              <Menu.Item onClick={() => confirm(`Reset the password of ${name}?`, resetting, "Reset", reset)}>
                Reset the password…
              </Menu.Item>
              <Menu.Item
                color="red"
                onClick={() =>
                  confirm(`Deactivate ${name}?`, deactivating, "Deactivate", () => update({ active: false }))
                }
              >
                Deactivate…
              </Menu.Item>
            </>
          ) : (
            <Menu.Item onClick={() => updateAtOnce({ active: true })}>Activate</Menu.Item>
          )}
        </>
      )}
    </Actions>
  );
}
