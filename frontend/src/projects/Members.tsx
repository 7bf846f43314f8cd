import { Group, NativeSelect, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import type { Project, Schemas } from "@/api/types";
import { ActionForm, Submit } from "@/common/ActionForm";
import { confirm } from "@/common/dialogs";
import { capitalised } from "@/common/format";
import { Section } from "@/common/Heading";
import { LoadedList, RowButton } from "@/common/List";
import { Loaded } from "@/common/Loaded";
import { useWorkspace } from "@/shell/workspace";

type Member = Schemas["Person"] & Pick<Project, "role">;

const ROLES = ["viewer", "editor", "owner"].map((value) => ({ value, label: capitalised(value) }));

function setRole(project_id: string, account_id: string, role: string) {
  return api.PUT("/api/v1/projects/{project_id}/members/{account_id}", {
    params: { path: { project_id, account_id } },
    body: { role: role as Member["role"] },
  });
}

export function Members({ project }: { project: Project }) {
  const { me, openProject } = useWorkspace();
  const path = { project_id: project.id };
  const members = useQuery({
    queryKey: ["members", project.id],
    queryFn: () => answer(api.GET("/api/v1/projects/{project_id}/members", { params: { path } })),
    select: (all) => all.map(({ account, role }): Member => ({ ...account, role })),
  });
  const owner = project.role === "owner";
  const remove = (account_id: string) =>
    api.DELETE("/api/v1/projects/{project_id}/members/{account_id}", { params: { path: { ...path, account_id } } });
  const leave = () =>
    confirm("Leave this project?", "Only one of its owners can let you back in.", "Leave", () =>
      remove(me.id).then(() => openProject(me.project)),
    );
  const dismiss = ({ id, name }: Member) =>
    confirm(`Remove ${name}?`, "Their files and runs stay in the project.", "Remove", () => remove(id));

  return (
    <Section
      title="Members"
      description="Viewers see the files and results. Editors also upload, run and delete. Owners also manage the members."
    >
      <LoadedList
        query={members}
        columns={{
          name: ({ name }) => name,
          "user name": ({ username }) => username,
          role: (member) => (owner ? <RoleField project={project} member={member} /> : capitalised(member.role)),
          "[actions]": (member) =>
            member.id === me.id
              ? project.id !== me.project && <RowButton onClick={leave}>Leave…</RowButton>
              : owner && <RowButton onClick={() => dismiss(member)}>Remove…</RowButton>,
        }}
        empty="Everyone can view the library, and administrators own it."
      />
      {owner && members.data && <Sharing project={project} members={members.data} />}
    </Section>
  );
}

function RoleField({ project, member }: { project: Project; member: Member }) {
  const { me } = useWorkspace();
  const give = (role: string) => setRole(project.id, member.id, role);
  const { mutate } = useMutation({ mutationFn: give });
  const stepDown = (role: string) =>
    confirm("Stop being an owner?", "Only another owner can make you one again.", "Step down", () => give(role));
  return (
    <NativeSelect
      size="xs"
      w="7rem"
      aria-label={`Role of ${member.name}`}
      data={ROLES}
      value={member.role}
      onChange={({ currentTarget: { value } }) =>
        member.id === me.id && member.role === "owner" ? stepDown(value) : mutate(value)
      }
    />
  );
}

function Sharing({ project, members }: { project: Project; members: Member[] }) {
  const people = useQuery({ queryKey: ["people"], queryFn: () => answer(api.GET("/api/v1/people")) });
  return (
    <Loaded query={people}>
      {(everyone) => {
        const outsiders = everyone
          .filter(({ id }) => !members.some((member) => member.id === id))
          .map(({ id, name, username }) => ({ value: id, label: `${name} (${username})` }));
        return outsiders.length ? (
          <ActionForm action={(field) => setRole(project.id, field("person"), field("role"))} clears mt="md">
            <Group align="end" gap="xs">
              <NativeSelect
                name="person"
                label="Share with"
                flex={1}
                required
                data={[{ value: "", label: "Choose someone" }, ...outsiders]}
              />
              <NativeSelect name="role" label="As" data={ROLES} />
              <Submit>Add</Submit>
            </Group>
          </ActionForm>
        ) : (
          <Text size="sm" c="dimmed" mt="md">
            There is nobody else to share with. An administrator invites people under Administration.
          </Text>
        );
      }}
    </Loaded>
  );
}
