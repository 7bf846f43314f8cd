import { Button, type ButtonProps } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import { ApiError, type Fault } from "@/api/fault";
import { FIXED, SHOWN_IN_PLACE } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { Failure } from "@/common/Problem";

const ASK = "Ask an administrator for an invitation.";
const INVALID = {
  message: "The sign-in provider's answer was not valid.",
  hint: "Try again. If it keeps failing, the server's log has the reason.",
};
// Only a code comes in the address, so that no link can put its own words on the sign-in page.
const REFUSALS: Record<string, Fault> = {
  "sso-invalid": INVALID,
  "sso-declined": { message: "The sign-in provider did not sign you in." },
  "sso-unreachable": { message: "The sign-in provider does not answer.", hint: "Try again later." },
  "sso-not-admitted": { message: "You have no active account on this server.", hint: ASK },
  "sso-taken": { message: "This identity belongs to another account.", hint: "Sign in to that one." },
  "sso-name-taken": {
    message: "An account already has your address as its name.",
    hint: "Sign in with its password and connect it on the account page, or ask an administrator for a link.",
  },
  "bad-link": { message: "This link was already used, or has expired.", hint: ASK },
};

/** Why the server sent the browser back from the provider. */
export function refusalOf(given: string): ApiError {
  const code = Object.hasOwn(REFUSALS, given) ? given : "sso-invalid";
  return new ApiError({ code, ...(REFUSALS[code] ?? INVALID) });
}

/** The provider's name, if single sign-on is set up. */
export function useProvider(): string | undefined {
  const provider = useQuery({
    ...FIXED,
    queryKey: ["provider"],
    queryFn: () => answer(api.GET("/api/v1/session/sso")),
  });
  return provider.data?.name ?? undefined;
}

interface Props extends ButtonProps {
  visit: Partial<Schemas["Visit"]>;
}

/** Leaves for the provider's page. */
export function ProviderButton({ visit, ...button }: Props) {
  const leave = useMutation({
    ...SHOWN_IN_PLACE,
    mutationFn: () => answer(api.POST("/api/v1/session/sso", { body: { back_to: "/", connect: false, ...visit } })),
    onSuccess: ({ url }) => location.assign(url),
  });
  return (
    <>
      <Failure error={leave.error} />
      <Button {...button} loading={leave.isPending} onClick={() => leave.mutate()} />
    </>
  );
}
