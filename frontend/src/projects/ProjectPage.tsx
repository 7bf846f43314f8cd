import { Button, Group, Stack, TextInput } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { api } from "@/api/client";
import type { Project } from "@/api/types";
import { ActionForm, type Fields, Submit } from "@/common/ActionForm";
import { confirm } from "@/common/dialogs";
import { PageHeading, Section } from "@/common/Heading";
import { useWorkspace } from "@/shell/workspace";
import { Members } from "./Members";
import { announceDeleted } from "./trash";

const KINDS = { personal: "Personal project", shared: "Shared project", library: "Open to everyone" };

export function ProjectPage() {
  const { project } = useWorkspace();
  return (
    <Stack maw="50rem" mx="auto" key={project.id}>
      <PageHeading eyebrow={KINDS[project.kind]} title={project.name} description={project.description} />
      <Members project={project} />
      {project.role === "owner" && <Details project={project} />}
    </Stack>
  );
}

function Details({ project }: { project: Project }) {
  const { me, openProject } = useWorkspace();
  const params = { path: { project_id: project.id } };
  const change = async (field: Fields) => {
    const body = { name: field("name"), description: field("description") };
    await api.PATCH("/api/v1/projects/{project_id}", { params, body });
    notifications.show({ message: "Saved." });
  };
  const remove = async () => {
    await api.DELETE("/api/v1/projects/{project_id}", { params });
    openProject(me.project);
    announceDeleted(`“${project.name}”`, [project.id]);
  };
  const warning = "Its files and runs go to the trash with it, for every member. Unfinished runs are cancelled.";
  return (
    <Section title="Settings">
      <ActionForm action={change}>
        <TextInput name="name" label="Name" defaultValue={project.name} required maxLength={200} />
        <TextInput name="description" label="Description" defaultValue={project.description} />
        <Group justify="space-between">
          <Submit>Save</Submit>
          {project.kind === "shared" && (
            <Button
              variant="subtle"
              color="red"
              onClick={() => confirm(`Delete “${project.name}”?`, warning, "Delete", remove)}
            >
              Delete this project…
            </Button>
          )}
        </Group>
      </ActionForm>
    </Section>
  );
}
