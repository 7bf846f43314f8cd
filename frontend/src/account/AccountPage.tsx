import { Button, Group, NativeSelect, PasswordInput, Stack, TextInput } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import type { Schemas } from "@/api/types";
import { ActionForm, type Fields, Submit } from "@/common/ActionForm";
import { askText, confirm, showSecret } from "@/common/dialogs";
import { dateText } from "@/common/format";
import { PageHeading, Section } from "@/common/Heading";
import { LoadedList, RowButton } from "@/common/List";
import { useWorkspace } from "@/shell/workspace";
import { NewPasswordFields, newPassword } from "./NewPassword";
import { ProviderButton, useProvider } from "./sso";

const LIFETIMES = [
  { value: "30", label: "30 days" },
  { value: "365", label: "a year" },
  { value: "", label: "as long as I keep it" },
];

export function AccountPage() {
  const { me } = useWorkspace();
  const rename = (name: string) => api.PATCH("/api/v1/account", { body: { name } });
  return (
    <Stack maw="50rem" mx="auto">
      <PageHeading
        eyebrow="Account"
        title={me.name}
        description={`Your user name is ${me.username}.`}
        actions={
          <Button variant="default" onClick={() => askText("The name that others see", me.name, rename)}>
            Change name…
          </Button>
        }
      />
      <Tokens />
      <SingleSignOn />
      <Password />
    </Stack>
  );
}

function Tokens() {
  const tokens = useQuery({ queryKey: ["tokens"], queryFn: () => answer(api.GET("/api/v1/tokens")) });
  const create = async (field: Fields) => {
    const body = { name: field("name"), days: Number(field("days")) || null };
    const { name, token } = await answer(api.POST("/api/v1/tokens", { body }));
    const explanation = "Copy it now: it is not shown again. Scripts read it from STRANDLINE_TOKEN.";
    showSecret(`Token “${name}”`, explanation, "Token", token);
  };
  const revoke = ({ id, name }: Schemas["Token"]) =>
    confirm(
      "Revoke this token?",
      `Scripts that use “${name}”, or a token that was made with it, will be refused.`,
      "Revoke",
      () => api.DELETE("/api/v1/tokens/{token_id}", { params: { path: { token_id: id } } }),
    );
  return (
    <Section title="API tokens" description="A token lets a script do all that you can do, over REST or with --server.">
      <LoadedList
        query={tokens}
        columns={{
          name: ({ name }) => name,
          made: ({ created }) => dateText(created),
          "last used": ({ last_used }) => (last_used ? dateText(last_used) : "Never"),
          expires: ({ expires }) => (expires ? dateText(expires) : "Never"),
          "[actions]": (token) => <RowButton onClick={() => revoke(token)}>Revoke…</RowButton>,
        }}
        empty="You have no tokens."
      />

      <ActionForm action={create} clears mt="md">
        <Group align="end" gap="xs">
          <TextInput name="name" label="What is it for?" flex={1} required maxLength={200} />
          <NativeSelect name="days" label="Valid for" data={LIFETIMES} defaultValue="365" />
          <Submit>Make a token</Submit>
        </Group>
      </ActionForm>
    </Section>
  );
}

function SingleSignOn() {
  const { me } = useWorkspace();
  const provider = useProvider();
  if (!provider) return null;
  const description = me.identity
    ? `You sign in with ${provider} as ${me.identity}.`
    : `Connect this account, and you can sign in to it with ${provider}.`;
  return (
    <Section title="Single sign-on" description={description}>
      {!me.identity && <ProviderButton visit={{ connect: true, back_to: "/account" }}>Connect</ProviderButton>}
    </Section>
  );
}

function Password() {
  const { me } = useWorkspace();
  const change = async (field: Fields) => {
    await api.PUT("/api/v1/account/password", { body: { current: field("current"), password: newPassword(field) } });
    notifications.show({ message: "Your password is saved." });
  };
  return (
    <Section
      title="Password"
      description={
        me.has_password
          ? "Changing it signs your other browsers out."
          : `Set one to sign in without ${me.identity ? "single sign-on" : "a link"}.`
      }
    >
      <ActionForm action={change} clears maw="24rem">
        {me.has_password && (
          <PasswordInput name="current" label="Current password" autoComplete="current-password" required />
        )}
        <NewPasswordFields />
        <Submit w="fit-content">Save the password</Submit>
      </ActionForm>
    </Section>
  );
}
