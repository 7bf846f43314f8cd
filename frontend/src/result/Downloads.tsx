import { Anchor, Button, Group, Stack, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { request } from "@/api/client";
import { runAddress } from "@/api/results";
import type { Parameter, Result, Run } from "@/api/types";
import { Section } from "@/common/Heading";
import { save } from "@/common/save";
import { ControlFields } from "./ControlFields";
import { distinct, valuesFor } from "./controls";
import type { Selection } from "./selection";
import { type Trial, TrialNote } from "./Trial";

interface Props {
  run: Run;
  exports: Result["exports"];
  selection: Selection;
  trial?: Trial;
}

export function Downloads({ run, exports, selection, trial }: Props) {
  const all = exports.flatMap(({ controls }) => controls);
  const isShared = ({ name }: Parameter) => all.filter((other) => other.name === name).length > 1;
  const fields = (controls: Parameter[]) => <ControlFields runId={run.id} controls={controls} selection={selection} />;
  return (
    <Section id="downloads" title="Downloads">
      <Stack gap="sm">
        {fields(distinct(all.filter(isShared)))}
        {exports.map(({ controls, ...about }) => (
          <Download
            key={about.name}
            {...about}
            address={runAddress(run.id, `exports/${about.name}`, valuesFor(controls, selection.controls))}
          >
            {fields(controls.filter((control) => !isShared(control)))}
          </Download>
        ))}
        <TrialNote trial={trial} parts="The report, the archive and all in it" />
        <Download
          name="report.html"
          title="Report"
          description="One page with the figures and methods, which opens without this server."
          address={runAddress(run.id, "exports/report.html")}
        />
        <Download
          name={`${run.analysis}.zip`}
          title="Everything"
          description="All tables and exports, the report, the log and the run's provenance, as an RO-Crate."
          address={runAddress(run.id, "archive.zip")}
        >
          {Object.keys(run.inputs).length > 0 && (
            <Anchor inherit={false} size="xs" href={runAddress(run.id, "archive.zip", { inputs: "true" })} download>
              The same with the input files
            </Anchor>
          )}
        </Download>
      </Stack>
    </Section>
  );
}

interface DownloadProps {
  name: string;
  title: string;
  description: string;
  address: string;
  children?: ReactNode;
}

/** These files are made on request. A plain link would show neither the wait nor the reason for a refusal. */
function Download({ name, title, description, address, children }: DownloadProps) {
  const making = useMutation({ mutationFn: async () => save(await (await request(address)).blob(), name) });
  return (
    <Group justify="space-between" align="start" gap="0.25rem 1rem" data-export={name}>
      <div className="wraps" style={{ flex: "1 1 14rem" }}>
        <Text size="sm" fw={500}>
          {title}
        </Text>
        <Text size="xs" c="dimmed">
          {description}
        </Text>
        {children}
      </div>
      <Button
        size="xs"
        variant="default"
        flex="none"
        leftSection={<IconDownload size={14} />}
        loading={making.isPending}
        onClick={() => making.mutate()}
      >
        {name}
      </Button>
    </Group>
  );
}
