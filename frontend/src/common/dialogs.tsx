import { Button, Group, Stack, Text, TextInput, type TextInputProps } from "@mantine/core";
import { randomId } from "@mantine/hooks";
import { modals } from "@mantine/modals";
import type { ReactNode } from "react";
import { ActionForm, type Fields, Submit } from "./ActionForm";
import { CopyBlock } from "./Copy";

interface Question {
  title: string;
  /** The button that does it. */
  verb: string;
  drastic?: boolean;
  body: ReactNode;
  action: (field: Fields) => Promise<unknown>;
}

/** The dialog stays until its action has worked, so that a refusal loses nothing that was typed. */
export function ask({ title, verb, drastic, body, action }: Question) {
  const modalId = randomId();
  const close = () => modals.close(modalId);
  modals.open({
    modalId,
    title,
    children: (
      <ActionForm key={modalId} action={(field) => action(field).then(close)}>
        {body}
        <Group justify="end" gap="xs">
          <Button variant="default" onClick={close}>
            Go back
          </Button>
          <Submit color={drastic ? "red" : undefined}>{verb}</Submit>
        </Group>
      </ActionForm>
    ),
  });
}

/** Ask before something that is hard to take back. */
export function confirm(title: string, text: string, verb: string, action: () => Promise<unknown>) {
  const body = (
    <Text size="sm" className="wraps">
      {text}
    </Text>
  );
  ask({ title, verb, drastic: true, body, action: () => action() });
}

/** Ask for one line of text: a name, unless `field` says otherwise. */
export function askText(
  title: string,
  current: string,
  action: (text: string) => Promise<unknown>,
  field?: TextInputProps,
) {
  const body = (
    <TextInput
      name="text"
      label="Name"
      defaultValue={current}
      required
      maxLength={200}
      data-autofocus
      onFocus={(event) => event.currentTarget.select()}
      {...field}
    />
  );
  ask({ title, verb: "Save", body, action: (typed) => action(typed("text").trim()) });
}

/** Show a token or a link that the server will not give again. */
export function showSecret(title: string, explanation: string, what: string, secret: string) {
  modals.open({
    title,
    size: "lg",
    closeOnClickOutside: false,
    children: (
      <Stack>
        <Text size="sm">{explanation}</Text>
        <CopyBlock title={what} text={secret} />
      </Stack>
    ),
  });
}
