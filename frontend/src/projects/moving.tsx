import { NativeSelect } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { ask } from "@/common/dialogs";
import { canEdit, useWorkspace } from "@/shell/workspace";

const DONE = { Move: "Moved", Copy: "Copied" };
const SEEN = "Its members will see it. Everyone sees what is in the library.";

/** Asks where to move or copy `what`, and does it. Undefined if the user may put things into no other project. */
export function useSend(verb: keyof typeof DONE, fromProject: string) {
  const elsewhere = useWorkspace().projects.filter((project) => project.id !== fromProject && canEdit(project));
  if (!elsewhere.length) return undefined;
  return (what: string, sendTo: (project: string) => Promise<unknown>) =>
    ask({
      title: `${verb} ${what}`,
      verb,
      body: (
        <NativeSelect
          name="project"
          label="To the project"
          description={verb === "Copy" ? `${SEEN} The copy is yours, and counts against your storage.` : SEEN}
          data={elsewhere.map(({ id, name }) => ({ value: id, label: name }))}
          data-autofocus
        />
      ),
      action: async (field) => {
        await sendTo(field("project"));
        const { name } = elsewhere.find(({ id }) => id === field("project")) ?? {};
        notifications.show({ message: `${DONE[verb]} ${what} to ${name}.`, className: "wraps" });
      },
    });
}

/** Whether the server would let the user move what this person made: only its maker and the owners may. */
export function useMayMove(projectId: string): (makerId: string) => boolean {
  const { me, projects } = useWorkspace();
  const role = projects.find(({ id }) => id === projectId)?.role;
  return (makerId) => role === "owner" || (role === "editor" && makerId === me.id);
}
