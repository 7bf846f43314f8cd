import { Button, type ButtonProps, Stack, type StackProps } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { createContext, type ReactNode, use, useState } from "react";
import { faultOf } from "@/api/fault";
import { SHOWN_IN_PLACE } from "@/api/queries";
import { Problem } from "./Problem";

/** Gives what a form's field of that name holds. */
export type Fields = (name: string) => string;

interface Props extends Pick<StackProps, "mt" | "maw"> {
  action: (field: Fields) => Promise<unknown>;
  /** Empty the fields once the action has worked. */
  clears?: boolean;
  children: ReactNode;
}

const Pending = createContext(false);

/** A small form that asks the server for one thing. A refusal shows above the fields, which keep what was typed. */
export function ActionForm({ action, clears, children, ...room }: Props) {
  const [round, setRound] = useState(0);
  const sending = useMutation({
    ...SHOWN_IN_PLACE,
    mutationFn: (fields: FormData) => action((name) => String(fields.get(name) ?? "")),
    onSuccess: () => clears && setRound(round + 1),
  });
  return (
    <form
      key={round}
      onSubmit={(event) => {
        event.preventDefault();
        if (!sending.isPending) sending.mutate(new FormData(event.currentTarget));
      }}
    >
      <Stack {...room}>
        {sending.error && <Problem fault={{ ...faultOf(sending.error), code: undefined }} />}
        <Pending value={sending.isPending}>{children}</Pending>
      </Stack>
    </form>
  );
}

export function Submit(props: ButtonProps) {
  return <Button type="submit" loading={use(Pending)} {...props} />;
}
