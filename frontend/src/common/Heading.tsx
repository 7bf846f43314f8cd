import { Group, Paper, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
}

export function PageHeading({ title, description, actions, eyebrow }: Props & { eyebrow?: ReactNode }) {
  useDocumentTitle(`${title} · Strandline`);
  return (
    <Group justify="space-between" align="end" mb="md">
      <div className="wraps" style={{ flex: description ? "1 1 24rem" : "auto" }}>
        {eyebrow && <div className="eyebrow">{eyebrow}</div>}
        <Title order={1}>{title}</Title>
        {description && (
          <Text component="div" size="sm" c="dimmed" mt={4} maw="52rem">
            {description}
          </Text>
        )}
      </div>
      <Group gap="xs">{actions}</Group>
    </Group>
  );
}

export function CardHeading({ title, description, actions }: Props) {
  return (
    <div style={{ marginBottom: "var(--mantine-spacing-sm)" }}>
      <Group justify="space-between" gap="xs">
        <Title order={2} size="h3" className="wraps" flex="1 1 6rem">
          {title}
        </Title>
        <Group gap="xs">{actions}</Group>
      </Group>
      {description && (
        <Text size="sm" c="dimmed" mt={2} maw="62rem">
          {description}
        </Text>
      )}
    </div>
  );
}

export function Section({ id, children, ...heading }: Props & { id?: string; children: ReactNode }) {
  return (
    <Paper component="section" id={id} p="md" miw={0}>
      <CardHeading {...heading} />
      {children}
    </Paper>
  );
}
