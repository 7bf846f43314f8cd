import { Alert, Button, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type Fault, faultOf, placeOf } from "@/api/fault";

interface Props {
  fault: Fault;
  title?: string;
  /** Offered unless asking again would only be refused again. */
  retry?: () => void;
  children?: ReactNode;
}

/** Where, why and what to do. */
export function Problem({ fault, title, retry, children }: Props) {
  const place = placeOf(fault);
  return (
    <Alert color="red" icon={<IconAlertTriangle />} title={title ?? place} className="wraps" data-code={fault.code}>
      <Text size="sm">
        {title && place && <b>{place}: </b>}
        {fault.message}
      </Text>
      {fault.hint && (
        <Text size="sm" mt={4}>
          {fault.hint}
        </Text>
      )}
      {children}
      {retry && ![403, 404, 422].includes(fault.status ?? 0) && (
        <Button size="compact-sm" variant="default" mt="xs" onClick={() => retry()}>
          Try again
        </Button>
      )}
      {fault.code && (
        <Text size="xs" mt={6}>
          Error code:{" "}
          <Text span inherit ff="monospace">
            {fault.code}
          </Text>
        </Text>
      )}
    </Alert>
  );
}

/** A failed request, if there is one. */
export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  return error ? <Problem fault={faultOf(error)} retry={retry} /> : null;
}

/** For an action with no place of its own on the page to show a failure. */
export function announceFailure(error: unknown) {
  const fault = faultOf(error);
  const message = [fault.message, fault.hint].filter(Boolean).join(" ");
  notifications.show({ color: "red", title: placeOf(fault) || "That did not work", message, autoClose: 12_000 });
}
