import { NativeSelect } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { ask } from "@/common/dialogs";
import { canEdit, useWorkspace } from "@/shell/workspace";

/** Asks where to move `what`, and moves it. Undefined if the user may put things into no other project. */
export function useMove(fromProject: string) {
  const elsewhere = useWorkspace().projects.filter((project) => project.id !== fromProject && canEdit(project));
  if (!elsewhere.length) return undefined;
  return (what: string, moveTo: (project: string) => Promise<unknown>) =>
    ask({
      title: `Move ${what}`,
      verb: "Move",
      body: (
        <NativeSelect
          name="project"
          label="To the project"
          description="Its members will see it. Everyone sees what is in the library."
          data={elsewhere.map(({ id, name }) => ({ value: id, label: name }))}
          data-autofocus
        />
      ),
      action: async (field) => {
        await moveTo(field("project"));
        const { name } = elsewhere.find(({ id }) => id === field("project")) ?? {};
        notifications.show({ message: `Moved ${what} to ${name}.`, className: "wraps" });
      },
    });
}
