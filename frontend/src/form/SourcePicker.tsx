import { Anchor, Button, Group, NativeSelect, Tabs } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { filesQuery, runsQuery, useTitleOf } from "@/api/queries";
import type { InputSlot, Source, StoredFile } from "@/api/types";
import { counted, dateText, sizeText } from "@/common/format";
import { LoadedList } from "@/common/List";
import { usePaging } from "@/common/paging";
import { Search } from "@/common/Search";
import { useTicks } from "@/common/ticks";
import { ImportBrowser } from "@/files/ImportBrowser";
import { TickAll } from "@/files/TickAll";
import { StateBadge } from "@/runs/RunState";
import { useProjectName, useWorkspace } from "@/shell/workspace";
import { asSource } from "./draft";

const PAGE_SIZE = 10;

export type Shelf = "files" | "runs";

interface Props {
  slot: InputSlot;
  onPick: (sources: Source[]) => void;
}

/** What the server already has: uploaded files, the library, earlier runs and its own folders. */
export function SourcePicker({ shelf, ...props }: Props & { shelf: Shelf }) {
  const { me, destination } = useWorkspace();
  return (
    <Tabs defaultValue={shelf} keepMounted={false}>
      <Tabs.List>
        <Tabs.Tab value="files">Files and library</Tabs.Tab>
        {props.slot.results_of.length > 0 && <Tabs.Tab value="runs">Earlier runs</Tabs.Tab>}
        {me.can_import && <Tabs.Tab value="import">Server folders</Tabs.Tab>}
      </Tabs.List>
      <Tabs.Panel value="files">
        <Files {...props} />
      </Tabs.Panel>
      <Tabs.Panel value="runs">
        <Runs {...props} />
      </Tabs.Panel>
      <Tabs.Panel value="import">
        <ImportBrowser project={destination.id} onImported={(files) => props.onPick(files.map(asSource))} />
      </Tabs.Panel>
    </Tabs>
  );
}

function Files({ slot, onPick }: Props) {
  const { projects } = useWorkspace();
  const projectName = useProjectName();
  const [search, setSearch] = useState("");
  const [project, setProject] = useState("");
  const filter = { search, project: project || undefined };
  const { window, pager } = usePaging(PAGE_SIZE, filter);
  const files = useQuery(filesQuery({ ...filter, ...window }));
  const ticks = useTicks<StoredFile>();
  return (
    <>
      <Group my="sm" gap="xs">
        <Search label="Search files" onSearch={setSearch} />
        <NativeSelect
          size="xs"
          aria-label="Project"
          data={[{ value: "", label: "All projects" }, ...projects.map(({ id, name }) => ({ value: id, label: name }))]}
          value={project}
          onChange={(event) => setProject(event.currentTarget.value)}
        />
        {slot.many && !files.isPlaceholderData && (
          <TickAll filter={filter} total={files.data?.total ?? 0} onFound={ticks.tick} />
        )}
      </Group>
      <LoadedList
        query={files}
        pager={pager}
        columns={{
          "[ticked]": slot.many && ticks.box,
          name: (file) => (
            <Anchor
              component="button"
              type="button"
              title={file.description}
              onClick={() => onPick([...ticks.items, file].map(asSource))}
            >
              {file.name}
            </Anchor>
          ),
          project: (file) => projectName(file.project),
          size: ({ size }) => sizeText(size),
          added: ({ created }) => dateText(created),
        }}
        empty={search ? "No file matches." : "No files here yet."}
      />

      {slot.many && (
        <Group justify="end" mt="md">
          <Button disabled={!ticks.items.length} onClick={() => onPick(ticks.items.map(asSource))}>
            Use {counted(ticks.items.length, "file")}
          </Button>
        </Group>
      )}
    </>
  );
}

function Runs({ slot, onPick }: Props) {
  const [search, setSearch] = useState("");
  const { window, pager } = usePaging(PAGE_SIZE, search);
  const state = ["succeeded", "running", "queued", "waiting"] as const;
  const runs = useQuery(runsQuery({ ...window, search, analysis: slot.results_of, state: [...state] }));
  const titleOf = useTitleOf();
  return (
    <>
      <Group my="sm">
        <Search label="Search runs" onSearch={setSearch} />
      </Group>
      <LoadedList
        query={runs}
        pager={pager}
        columns={{
          name: ({ id, name, size }) => (
            <Anchor component="button" type="button" onClick={() => onPick([{ id, name, size, kind: "run" }])}>
              {name}
            </Anchor>
          ),
          analysis: ({ analysis }) => titleOf(analysis),
          state: (run) => <StateBadge run={run} />,
          submitted: ({ created }) => dateText(created),
        }}
        empty={`No run of ${slot.results_of.map(titleOf).join(" or ")} was found.`}
      />
    </>
  );
}
