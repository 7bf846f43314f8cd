import { Button, Center, Code, Divider, Paper, PasswordInput, Stack, Text, TextInput, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useLocation, useNavigate } from "@tanstack/react-router";
import { type ReactNode, useEffect } from "react";
import { answer, api } from "@/api/client";
import { ApiError } from "@/api/fault";
import { FIXED, meQuery, queries, SHOWN_IN_PLACE } from "@/api/queries";
import type { Me } from "@/api/types";
import { ActionForm, type Fields, Submit } from "@/common/ActionForm";
import { Loading } from "@/common/Loaded";
import { Failure } from "@/common/Problem";
import { NewPasswordFields, newPassword } from "./NewPassword";
import { ProviderButton, refusalOf, useProvider } from "./sso";

const LONGEST_WAY_BACK = 1500;
const CUT_SHORT = new ApiError({
  status: 400,
  code: "bad-link",
  message: "This link is cut short.",
  hint: "Copy the whole of it, with the part after the #.",
});

/** Nothing that was fetched for someone else may stay. */
function enter(me: Me) {
  queries.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== meQuery.queryKey[0] });
  queries.setQueryData(meQuery.queryKey, me);
}

function Door({ title, error, children }: { title: string; error?: unknown; children: ReactNode }) {
  useDocumentTitle(`${title} · Strandline`);
  return (
    <Center component="main" mih="90vh" p="md">
      <Stack w="24rem" align="stretch">
        <div className="wordmark" style={{ justifyContent: "center", fontSize: "1.6rem" }}>
          <img src="/logo.svg" alt="" width={38} height={38} />
          Strandline
        </div>
        <Paper p="xl">
          <Stack>
            <Title order={1} size="h2">
              {title}
            </Title>
            <Failure error={error} />
            {children}
          </Stack>
        </Paper>
      </Stack>
    </Center>
  );
}

export function SignIn({ linkError, onSignedIn }: { linkError?: unknown; onSignedIn?: () => void }) {
  const signIn = async (field: Fields) => {
    const body = { username: field("username"), password: field("password") };
    enter(await answer(api.POST("/api/v1/session", { body })));
    onSignedIn?.();
  };
  const provider = useProvider();
  const here = location.pathname === "/sign-in" ? "/" : location.pathname + location.search;
  return (
    <Door title="Sign in" error={linkError}>
      {provider && (
        <>
          <ProviderButton visit={{ back_to: here.length > LONGEST_WAY_BACK ? location.pathname : here }}>
            Sign in with {provider}
          </ProviderButton>
          <Divider label="or with a password" />
        </>
      )}
      <ActionForm action={signIn}>
        <TextInput name="username" label="User name" autoComplete="username" autoCapitalize="none" required autoFocus />
        <PasswordInput name="password" label="Password" autoComplete="current-password" required />
        <Submit variant={provider ? "default" : "filled"}>Sign in</Submit>
      </ActionForm>
      <Text size="xs" c="dimmed">
        No password, or forgotten it? Ask your administrator for a link. If you run this server yourself,{" "}
        <Code style={{ whiteSpace: "nowrap" }}>strandline link</Code> prints one.
      </Text>
    </Door>
  );
}

/** The secret of a link is in its fragment, which browsers do not send with a request. */
export function SignInPage() {
  const secret = useLocation({ select: ({ hash }) => hash });
  const me = useQuery({ ...meQuery, enabled: !secret });
  const navigate = useNavigate();
  const {
    mutate: spend,
    error,
    isPending,
  } = useMutation({
    ...SHOWN_IN_PLACE,
    mutationFn: (secret: string) => answer(api.POST("/api/v1/session/link", { body: { secret } })),
    onSuccess: enter,
    onSettled: () => void navigate({ to: "/sign-in", replace: true }),
  });
  const refused = useLocation({ select: ({ searchStr }) => new URLSearchParams(searchStr).get("refused") });
  const failure = error ?? (refused ? refusalOf(refused) : undefined);
  // Whoever was signed in before a link failed still is, and must not take themselves for the link's owner.
  const [signedIn, failed] = [Boolean(me.data), Boolean(failure)];
  useEffect(() => {
    if (secret) spend(secret);
  }, [secret, spend]);
  useEffect(() => {
    if (signedIn && !secret && !isPending && !failed) navigate({ to: "/", replace: true });
  }, [signedIn, secret, isPending, failed, navigate]);
  if (!secret && !signedIn && !me.isPending)
    return <SignIn linkError={failure} onSignedIn={() => navigate({ to: "/", replace: true })} />;
  if (!secret && me.data && failed) {
    return (
      <Door title="That did not work" error={failure}>
        <Button onClick={() => navigate({ to: "/", replace: true })}>Go on as {me.data.name}</Button>
      </Door>
    );
  }
  return (
    <Door title="Signing in">
      <Loading />
    </Door>
  );
}

export function SetPasswordPage() {
  const secret = useLocation().hash;
  const navigate = useNavigate();
  const person = useQuery({
    ...FIXED,
    queryKey: ["invitation", secret],
    queryFn: () =>
      secret ? answer(api.POST("/api/v1/session/invitation", { body: { secret } })) : Promise.reject(CUT_SHORT),
  });
  const save = async (field: Fields) => {
    await api.POST("/api/v1/session/password", { body: { secret, password: newPassword(field) } });
    location.replace("/");
  };
  const provider = useProvider();
  return (
    <Door title={provider ? "Choose how to sign in" : "Choose your password"} error={person.error}>
      {provider && person.data && (
        <>
          <ProviderButton visit={{ invitation: secret }}>Sign in with {provider}</ProviderButton>
          <Divider label="or choose a password" />
        </>
      )}
      {person.isPending && <Loading />}
      {person.error && (
        <Button variant="default" onClick={() => navigate({ to: "/" })}>
          Go to sign-in
        </Button>
      )}
      {person.data && (
        <ActionForm action={save}>
          <TextInput label="User name" autoComplete="username" value={person.data.username} readOnly />
          <NewPasswordFields />
          <Submit>Save and sign in</Submit>
        </ActionForm>
      )}
    </Door>
  );
}
