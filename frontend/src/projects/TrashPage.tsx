import { Button, Group, NativeSelect, Paper, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { answer, api } from "@/api/client";
import type { Schemas } from "@/api/types";
import { confirm } from "@/common/dialogs";
import { capitalised, counted, dateText, sizeText, valueText } from "@/common/format";
import { PageHeading } from "@/common/Heading";
import { LoadedList, RowButton } from "@/common/List";
import { everyItem, usePaging } from "@/common/paging";
import { useTicks } from "@/common/ticks";
import { canEdit, useProjectName, useWorkspace } from "@/shell/workspace";
import { erase, restore } from "./trash";

type Item = Schemas["TrashItem"];

const MOST_NAMED = 5;
const idsOf = (items: Item[]) => items.map(({ id }) => id);

/** The dialog holds the ids that it speaks of, so whatever is deleted while it is open stays. */
function askToErase(items: Item[], onErased: () => void) {
  const own = items.filter(({ can_erase }) => can_erase);
  const names = own.slice(0, MOST_NAMED).map(({ name }) => `“${name}”`);
  const more = own.length > MOST_NAMED ? ` and ${valueText(own.length - MOST_NAMED)} more` : "";
  const size = sizeText(own.reduce((sum, item) => sum + item.size, 0));
  const staying = items.length - own.length;
  const others = staying ? ` ${counted(staying, "item")} that others made will stay in the trash.` : "";
  const text = `${names.join(", ")}${more} (${size}) cannot be restored afterwards.${others}`;
  confirm(`Erase ${counted(own.length, "item")} for good?`, text, "Erase", () => erase(idsOf(own)).then(onErased));
}

export function TrashPage() {
  const { me, projects } = useWorkspace();
  const projectName = useProjectName();
  const [project, setProject] = useState("");
  const { window, pager } = usePaging(25, project);
  const list = (part: typeof window & { erasable?: boolean }) =>
    answer(api.GET("/api/v1/trash", { params: { query: { ...part, project: project || undefined } } }));
  const trash = useQuery({ queryKey: ["trash", project, window], queryFn: () => list(window) });
  const erasable = useQuery({
    queryKey: ["trash", project, "erasable"],
    queryFn: () => list({ offset: 0, limit: 1, erasable: true }),
  });
  const ticks = useTicks<Item>();
  const bringBack = useMutation({ mutationFn: (items: Item[]) => restore(idsOf(items)), onSuccess: ticks.clear });
  const everything = useMutation({ mutationFn: () => everyItem(list) });
  const total = trash.data?.total ?? 0;
  const places = projects.filter(canEdit).map(({ id, name }) => ({ value: id, label: name }));
  return (
    <>
      <PageHeading
        title="Trash"
        description={`Deleted files, runs and projects can be restored for ${counted(me.trash_days, "day")}, and take up storage until then. Only an item's maker or an owner of its project can erase it.`}
        actions={
          <Button
            variant="default"
            disabled={!erasable.data?.total}
            loading={everything.isPending}
            onClick={() => everything.mutate(undefined, { onSuccess: (items) => askToErase(items, ticks.clear) })}
          >
            Empty the trash
          </Button>
        }
      />
      <Paper p="md">
        <Group gap="xs" mb="xs">
          <NativeSelect
            size="xs"
            aria-label="Project"
            data={[{ value: "", label: "All projects" }, ...places]}
            value={project}
            onChange={({ currentTarget }) => {
              setProject(currentTarget.value);
              ticks.clear();
            }}
          />
          {total > 1 && (
            <Button size="xs" variant="subtle" onClick={() => everything.mutate(undefined, { onSuccess: ticks.tick })}>
              Tick all {valueText(total)}
            </Button>
          )}
          {ticks.items.length > 0 && (
            <Group gap="xs" ml="auto">
              <Text size="sm">{counted(ticks.items.length, "item")} ticked</Text>
              <Button size="xs" variant="subtle" onClick={ticks.clear}>
                Untick
              </Button>
              <Button size="xs" loading={bringBack.isPending} onClick={() => bringBack.mutate(ticks.items)}>
                Restore these
              </Button>
              <Button
                size="xs"
                color="red"
                disabled={!ticks.items.some(({ can_erase }) => can_erase)}
                onClick={() => askToErase(ticks.items, ticks.clear)}
              >
                Erase these…
              </Button>
            </Group>
          )}
        </Group>
        <LoadedList
          query={trash}
          pager={pager}
          columns={{
            "[ticked]": ticks.box,
            name: ({ name }) => name,
            kind: ({ kind }) => capitalised(kind),
            project: ({ project }) => projectName(project),
            size: ({ size }) => sizeText(size),
            "made by": ({ made_by }) => made_by?.name,
            "deleted by": ({ deleted_by }) => deleted_by?.name,
            deleted: ({ deleted }) => dateText(deleted),
            "kept until": ({ expires }) => (expires ? dateText(expires) : "Its maker or an owner erases it"),
            "[actions]": (item) => (
              <Group gap={4} wrap="nowrap" w="max-content">
                <Button size="compact-xs" variant="light" onClick={() => bringBack.mutate([item])}>
                  Restore
                </Button>
                {item.can_erase && <RowButton onClick={() => askToErase([item], ticks.clear)}>Erase…</RowButton>}
              </Group>
            ),
          }}
          empty="The trash is empty."
        />
      </Paper>
    </>
  );
}
