import { Group, NativeSelect, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import type { Project, Schemas } from "@/api/types";
import { ActionForm, Submit } from "@/common/ActionForm";
import { confirm } from "@/common/dialogs";
import { capitalised, counted, sizeText } from "@/common/format";
import { Section } from "@/common/Heading";
import { LoadedList, RowButton } from "@/common/List";
import { Loaded } from "@/common/Loaded";
import { useWorkspace } from "@/shell/workspace";

type Member = Schemas["Person"] & Omit<Schemas["Member"], "account">;

const ROLES = ["viewer", "editor", "owner"].map((value) => ({ value, label: capitalised(value) }));

function setRole(project_id: string, account_id: string, role: string) {
  return api.PUT("/api/v1/projects/{project_id}/members/{account_id}", {
    params: { path: { project_id, account_id } },
    body: { role: role as Member["role"] },
  });
}

/** What becomes of a member's things once they can no longer edit the project. */
function aftermath(project: Project, members: Member[], member: Member, myId: string): string {
  const their = member.id === myId ? "Your" : "Their";
  // When the paying owner goes, the owner who made the change pays.
  const payerId = project.payer_id === member.id ? myId : project.payer_id;
  const payer = members.find(({ id }) => id === payerId && id !== member.id);
  const charged = payer?.id === myId ? "you" : (payer?.name ?? "another owner");
  const charge =
    member.size && project.payer_id ? `, and their ${sizeText(member.size)} will be charged to ${charged}` : "";
  const runs = member.unfinished_runs
    ? ` ${their} ${counted(member.unfinished_runs, "unfinished run")} here will be cancelled.`
    : "";
  return `${their} files and runs stay in the project${charge}.${runs}`;
}

export function Members({ project }: { project: Project }) {
  const { me, openProject } = useWorkspace();
  const path = { project_id: project.id };
  const members = useQuery({
    queryKey: ["members", project.id],
    queryFn: () => answer(api.GET("/api/v1/projects/{project_id}/members", { params: { path } })),
    select: (all) => all.map(({ account, ...rest }): Member => ({ ...account, ...rest })),
  });
  const owner = project.role === "owner";
  const remove = (account_id: string) =>
    api.DELETE("/api/v1/projects/{project_id}/members/{account_id}", { params: { path: { ...path, account_id } } });
  const losing = (member: Member) => aftermath(project, members.data ?? [], member, me.id);
  const leave = (member: Member) =>
    confirm("Leave this project?", `${losing(member)} Only one of its owners can let you back in.`, "Leave", () =>
      remove(me.id).then(() => openProject(me.project)),
    );
  const dismiss = (member: Member) =>
    confirm(`Remove ${member.name}?`, losing(member), "Remove", () => remove(member.id));

  return (
    <Section
      title="Members"
      description="Viewers see the files and results. Editors also upload, run and delete, and move or erase what they made. Owners also move or erase anything, and manage the members."
    >
      <LoadedList
        query={members}
        columns={{
          name: ({ name }) => name,
          "user name": ({ username }) => username,
          role: (member) =>
            owner ? <RoleField project={project} member={member} losing={losing(member)} /> : capitalised(member.role),
          "[actions]": (member) =>
            member.id === me.id
              ? project.id !== me.project && <RowButton onClick={() => leave(member)}>Leave…</RowButton>
              : owner && <RowButton onClick={() => dismiss(member)}>Remove…</RowButton>,
        }}
        empty="Everyone can view the library, and administrators own it."
      />
      {owner && members.data && <Sharing project={project} members={members.data} />}
    </Section>
  );
}

/** Every change is asked about, since an arrow key on the closed list is enough to make one. */
function RoleField({ project, member, losing }: { project: Project; member: Member; losing: string }) {
  const { me } = useWorkspace();
  const change = (role: string) => {
    const give = () => setRole(project.id, member.id, role);
    const effects = {
      viewer: losing,
      editor: "Editors upload, run and delete, and move or erase what they made.",
      owner: "They will be able to erase anything here, delete the project and remove any member, you too.",
    }[role as Member["role"]];
    if (member.id === me.id && member.role === "owner") {
      confirm("Stop being an owner?", `${effects} Only another owner can make you one again.`, "Step down", give);
    } else {
      confirm(`Make ${member.name} ${role === "viewer" ? "a" : "an"} ${role}?`, effects, "Change the role", give);
    }
  };
  return (
    <NativeSelect
      size="xs"
      w="7rem"
      aria-label={`Role of ${member.name}`}
      data={ROLES}
      value={member.role}
      onChange={({ currentTarget }) => change(currentTarget.value)}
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
