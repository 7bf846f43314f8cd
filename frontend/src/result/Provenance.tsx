import { Button, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import type { Result, Run } from "@/api/types";
import { CopyBlock } from "@/common/Copy";
import { durationText } from "@/common/format";
import { Section } from "@/common/Heading";
import { Loaded } from "@/common/Loaded";
import { Log, Settings } from "@/runs/Record";

export function Provenance({ run, manifest }: { run: Run; manifest: Result["manifest"] }) {
  const [logShown, { toggle }] = useDisclosure();
  const commands = useQuery({
    queryKey: ["commands", run.id],
    queryFn: () => answer(api.GET("/api/v1/runs/{run_id}/commands", { params: { path: { run_id: run.id } } })),
  });
  const versions = Object.entries(manifest.versions).map((named) => named.join(" "));
  return (
    <Section title="How this was made">
      <SimpleGrid cols={{ base: 1, md: 2 }} spacing="xl">
        <Settings run={run} parameters={manifest.parameters} />
        <Loaded query={commands}>
          {({ cli, curl }) => (
            <Stack gap="sm" miw={0}>
              <CopyBlock title="On the command line" text={cli} />
              <CopyBlock title="Over REST" text={curl} />
            </Stack>
          )}
        </Loaded>
      </SimpleGrid>
      <Group justify="space-between" mt="md" mb={logShown ? "xs" : 0}>
        <Text size="xs" c="dimmed">
          {[`Took ${durationText(manifest.seconds)}`, `method version ${manifest.method_version}`, ...versions].join(
            " · ",
          )}
        </Text>
        <Button size="compact-sm" variant="subtle" aria-expanded={logShown} onClick={toggle}>
          {logShown ? "Hide the log" : "Show the log"}
        </Button>
      </Group>
      {logShown && <Log run={run} />}
    </Section>
  );
}
