import { Badge, Checkbox, Group, Menu, NativeSelect, Text, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useProvider } from "@/account/sso";
import { answer, api } from "@/api/client";
import type { Schemas } from "@/api/types";
import { ActionForm, type Fields, Submit } from "@/common/ActionForm";
import { ask, askText, confirm, showSecret } from "@/common/dialogs";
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

function showLink({ account, link }: Schemas["PasswordLink"], email?: string | null) {
  const without = email ? ` They need no link if they sign in within that week as ${email}.` : "";
  const explanation = `Pass this on to ${account.name} yourself. It opens their account, and works once, for a week.${without}`;
  showSecret(`A link for ${account.name}`, explanation, "Link", link);
}

export function People() {
  const accounts = useQuery({ queryKey: ["accounts"], queryFn: () => answer(api.GET("/api/v1/accounts")) });
  const invite = async (field: Fields) => {
    const email = field("email") || null;
    const body = { username: field("username"), name: field("name") || null, admin: Boolean(field("admin")), email };
    showLink(await answer(api.POST("/api/v1/accounts", { body })), email);
  };
  const provider = useProvider();
  return (
    <Section title="People">
      <LoadedList
        query={accounts}
        columns={{
          name: ({ name }) => name,
          "user name": ({ username }) => username,
          standing: (account) => <Standing account={account} />,
          storage: ({ used_bytes, quota_gb }) => sizeText(used_bytes) + (quota_gb ? ` of ${quota_gb} GB` : ""),
          "[actions]": (account) => <AccountActions account={account} everyone={accounts.data ?? []} />,
        }}
        empty="Nobody has an account."
      />

      <ActionForm action={invite} clears mt="md">
        <Group align="end" gap="sm">
          <TextInput name="username" label="User name" autoComplete="off" autoCapitalize="none" required />
          <TextInput name="name" label="Full name" autoComplete="off" />
          {provider && <TextInput name="email" type="email" label="E-mail, for single sign-on" autoComplete="off" />}
          <Checkbox name="admin" label="Administrator" mb={8} />
          <Submit>Invite</Submit>
        </Group>
      </ActionForm>
    </Section>
  );
}

function Standing({ account: { admin, active, has_password, identity, only_owner_of } }: { account: Account }) {
  return (
    <Group gap={4}>
      <Badge color={admin ? "tide" : "gray"}>{admin ? "Administrator" : "Member"}</Badge>
      {!active && <Badge color="red">Deactivated</Badge>}
      {!active && only_owner_of.length > 0 && <Badge color="yellow">Projects need an owner</Badge>}
      {identity && (
        <Badge color="gray" title={identity}>
          Single sign-on
        </Badge>
      )}
      {active && !has_password && !identity && <Badge color="yellow">No password yet</Badge>}
    </Group>
  );
}

function NewOwner({ account, everyone }: { account: Account; everyone: Account[] }) {
  const able = everyone.filter(({ id, active }) => active && id !== account.id);
  return (
    <NativeSelect
      name="heir"
      label="New owner"
      description={`Nobody else can manage ${account.only_owner_of.map((name) => `“${name}”`).join(", ")}.`}
      required
      data={[
        { value: "", label: "Choose someone" },
        ...able.map(({ id, name, username }) => ({ value: id, label: `${name} (${username})` })),
      ]}
    />
  );
}

function AccountActions({ account, everyone }: { account: Account; everyone: Account[] }) {
  const { me } = useWorkspace();
  const { name, admin, active, quota_gb } = account;
  const params = { path: { account_id: account.id } };
  const update = (body: Schemas["AccountUpdate"]) => api.PATCH("/api/v1/accounts/{account_id}", { params, body });
  const { mutate: updateAtOnce } = useMutation({ mutationFn: update });
  const reset = () =>
    answer(api.POST("/api/v1/accounts/{account_id}/reset", { params })).then((made) => showLink(made));
  const setQuota = (text: string) => update({ quota_gb: text ? Number(text) : null });
  const resetting =
    "Their password, single sign-on, sessions and tokens stop working. You get a link that lets them in again.";
  const promoting = "They will be able to reset anyone's password, yours too, and to change the library.";
  const deactivating = "Their sessions, tokens and unfinished runs end. Their files and results stay.";
  const needsHeir = account.only_owner_of.length > 0;
  const retire = () =>
    ask({
      title: active ? `Deactivate ${name}?` : `Pass on the projects of ${name}`,
      verb: active ? "Deactivate" : "Pass on",
      drastic: active,
      body: (
        <>
          {active && <Text size="sm">{deactivating}</Text>}
          {needsHeir && <NewOwner account={account} everyone={everyone} />}
        </>
      ),
      action: (field) => update({ active: false, new_owner: field("heir") || null }),
    });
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
              <Menu.Item color="red" onClick={retire}>
                Deactivate…
              </Menu.Item>
            </>
          ) : (
            <>
              <Menu.Item onClick={() => updateAtOnce({ active: true })}>Activate</Menu.Item>
              {needsHeir && <Menu.Item onClick={retire}>Name a new owner…</Menu.Item>}
            </>
          )}
        </>
      )}
    </Actions>
  );
}
