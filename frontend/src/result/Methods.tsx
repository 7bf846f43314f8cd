import { Anchor, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Result } from "@/api/types";
import { CopyButton } from "@/common/Copy";
import { Section } from "@/common/Heading";
import { manualLink } from "@/manual/link";

interface Props {
  manifest: Result["manifest"];
  children: ReactNode;
}

export function Methods({ manifest: { methods, citations, analysis }, children }: Props) {
  const references = citations.map(({ text, doi }) => (doi ? `${text} doi:${doi}` : text));
  return (
    <Section
      id="methods"
      title="Methods"
      actions={
        <>
          <Anchor renderRoot={manualLink(`analyses/${analysis}`)}>How to read this result</Anchor>
          <CopyButton what="methods and references" text={[methods, "", ...references].join("\n")} />
        </>
      }
    >
      {children}
      <Text ff="var(--mantine-font-family-headings)" className="wraps">
        {methods}
      </Text>
      <Stack component="ul" gap={4} pl="md" mb={0}>
        {citations.map(({ text, doi }) => (
          <Text component="li" key={text} size="xs" c="dimmed" className="wraps">
            {text}{" "}
            {doi && (
              <Anchor href={`https://doi.org/${doi}`} target="_blank" rel="noreferrer" underline="always">
                doi:{doi}
              </Anchor>
            )}
          </Text>
        ))}
      </Stack>
    </Section>
  );
}
