import { Badge, Button, CloseButton, Group, Modal, Stack, Text } from "@mantine/core";
import { IconChartDots, IconFile, IconFiles } from "@tabler/icons-react";
import { type ReactNode, useEffect, useEffectEvent, useId, useState } from "react";
import type { Fault } from "@/api/fault";
import type { InputSlot, Source } from "@/api/types";
import { counted, sizeText } from "@/common/format";
import { Pager } from "@/common/Pager";
import { Problem } from "@/common/Problem";
import { usePaging } from "@/common/paging";
import { Search } from "@/common/Search";
import { Dropzone } from "@/files/Dropzone";
import { useUploader, useUploadState } from "@/files/useUploader";
import { useWorkspace } from "@/shell/workspace";
import { withSources } from "./draft";
import { type Shelf, SourcePicker } from "./SourcePicker";

const MOST_LISTED = 4;
const PAGE_SIZE = 8;

interface Props {
  slot: InputSlot;
  sources: Source[];
  inherited: Source[];
  /** The form's error, wherever it belongs. */
  fault?: Fault;
  onChange: (change: (held: Source[]) => Source[]) => void;
  /** Files are on their way, or did not arrive: a run now would silently lack them. */
  onIncomplete: (incomplete: boolean) => void;
}

export function InputField({ slot, sources, inherited, fault, onChange, onIncomplete }: Props) {
  const { destination } = useWorkspace();
  const [shelf, setShelf] = useState<Shelf>();
  const add = (added: Source[]) => onChange((held) => withSources(held, added, slot.many, fault?.source));
  const uploader = useUploader(add);
  const incomplete = useUploadState(uploader, ({ files, failures }) => files + failures.length > 0);
  const report = useEffectEvent(onIncomplete);
  useEffect(() => report(incomplete), [incomplete]);
  const titleId = useId();
  const browse = (to: Shelf, label: string) => (
    <Button size="compact-xs" variant="subtle" onClick={() => setShelf(to)}>
      {label}
    </Button>
  );
  return (
    <Stack role="group" aria-labelledby={titleId} gap={6} data-input={slot.name} data-count={sources.length}>
      <div>
        <Group gap="xs">
          <Text id={titleId} size="sm" fw={600}>
            {slot.title}
          </Text>
          {!slot.required && (
            <Badge size="sm" color="gray">
              optional
            </Badge>
          )}
        </Group>
        <Text size="xs" c="dimmed">
          {slot.description} {slot.formats.length > 0 && `Formats: ${slot.formats.join("; ")}.`}
        </Text>
      </div>
      <Dropzone
        uploader={uploader}
        project={destination.id}
        label={slot.title}
        many={slot.many}
        roomy={slot.required}
        actions={
          <>
            {browse("files", "Stored files")}
            {slot.results_of.length > 0 && browse("runs", "Earlier run")}
          </>
        }
      >
        {sources.length > 0 && <Held sources={sources} onChange={onChange} />}
      </Dropzone>
      <Mixture sources={sources} inherited={inherited} onChange={onChange} />
      {fault?.field === slot.name && <Problem fault={fault} />}
      <Modal opened={Boolean(shelf)} onClose={() => setShelf(undefined)} title={`Choose: ${slot.title}`} size="52rem">
        {shelf && (
          <SourcePicker
            slot={slot}
            shelf={shelf}
            onPick={(picked) => {
              setShelf(undefined);
              add(picked);
            }}
          />
        )}
      </Modal>
    </Stack>
  );
}

/** New files join those of the earlier run, though they may have been meant to replace them. */
function Mixture({ sources, inherited, onChange }: Pick<Props, "sources" | "inherited" | "onChange">) {
  const earlier = new Set(inherited.map(({ id }) => id));
  const added = sources.filter(({ id }) => !earlier.has(id)).length;
  if (!added || added === sources.length) return null;
  return (
    <Group gap="0 0.5rem">
      <Text size="xs">This adds to {counted(sources.length - added, "file")} of the earlier run.</Text>
      <Button
        size="compact-xs"
        variant="light"
        onClick={() => onChange((held) => held.filter(({ id }) => !earlier.has(id)))}
      >
        Use only the new {added === 1 ? "one" : "ones"}
      </Button>
    </Group>
  );
}

/** A few files are listed; hundreds are one line that unfolds into pages. */
function Held({ sources, onChange }: Pick<Props, "sources" | "onChange">) {
  const [unfolded, setUnfolded] = useState(false);
  const [search, setSearch] = useState("");
  const { window, pager } = usePaging(PAGE_SIZE, search);
  const line = (source: Source) => (
    <Line
      key={source.id}
      icon={source.kind === "run" ? IconChartDots : IconFile}
      name={source.name}
      note={source.kind === "run" ? "earlier run" : sizeText(source.size)}
      onRemove={() => onChange((held) => held.filter(({ id }) => id !== source.id))}
    />
  );
  if (sources.length <= MOST_LISTED) return <Stack gap={4}>{sources.map(line)}</Stack>;
  const found = sources.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  return (
    <Stack gap={4}>
      <Line
        icon={IconFiles}
        name={counted(sources.length, "file")}
        note={sizeText(sources.reduce((sum, { size }) => sum + size, 0))}
        onRemove={() => onChange(() => [])}
      >
        <Button
          size="compact-xs"
          variant="subtle"
          aria-expanded={unfolded}
          onClick={() => {
            setUnfolded(!unfolded);
            setSearch("");
          }}
        >
          {unfolded ? "Hide list" : "Show list"}
        </Button>
      </Line>
      {unfolded && (
        <>
          <Search label="Search these files" onSearch={setSearch} />
          {found.slice(window.offset, window.offset + PAGE_SIZE).map(line)}
          <Pager {...pager} total={found.length} />
        </>
      )}
    </Stack>
  );
}

interface LineProps {
  icon: typeof IconFile;
  name: string;
  note: string;
  onRemove: () => void;
  children?: ReactNode;
}

function Line({ icon: Icon, name, note, onRemove, children }: LineProps) {
  return (
    <Group gap="xs" wrap="nowrap" bg="var(--mantine-color-body)" bdrs="sm" pl="xs" pr={4} py={4} data-source>
      <Icon size={16} color="var(--mantine-color-anchor)" style={{ flex: "none" }} />
      <Text size="sm" fw={500} flex={1} className="wraps">
        {name}
      </Text>
      {children}
      <Text size="xs" c="dimmed" flex="none">
        {note}
      </Text>
      <CloseButton size="sm" aria-label={`Remove ${name}`} onClick={onRemove} />
    </Group>
  );
}
