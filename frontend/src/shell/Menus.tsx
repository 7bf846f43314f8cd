import { ActionIcon, Button, Menu, Text } from "@mantine/core";
import {
  IconApi,
  IconBooks,
  IconCheck,
  IconChevronDown,
  IconFolder,
  IconKey,
  IconLogout,
  IconPlus,
  IconServer,
  IconTrash,
  IconUserCircle,
  IconUsers,
} from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { answer, api } from "@/api/client";
import { projectsQuery, queries } from "@/api/queries";
import { askText } from "@/common/dialogs";
import { useWorkspace } from "./workspace";

export function ProjectMenu() {
  const { project, projects, openProject } = useWorkspace();
  const navigate = useNavigate();
  const create = async (name: string) => {
    const made = await answer(api.POST("/api/v1/projects", { body: { name, description: "" } }));
    queries.setQueryData(projectsQuery.queryKey, [...projects, made]);
    openProject(made.id);
    navigate({ to: "/project" });
  };
  return (
    <Menu width={270}>
      <Menu.Target>
        <Button
          variant="default"
          size="xs"
          maw="16rem"
          aria-label={`Project: ${project.name}`}
          leftSection={<IconFolder size={15} />}
          rightSection={<IconChevronDown size={14} />}
        >
          <Text span inherit truncate lh="normal">
            {project.name}
          </Text>
        </Button>
      </Menu.Target>
      <Menu.Dropdown mah="80vh" className="scroll">
        <Menu.Label>Projects</Menu.Label>
        {projects.map(({ id, name, kind }) => (
          <Menu.Item
            key={id}
            className="wraps"
            leftSection={kind === "library" ? <IconBooks size={16} /> : <IconFolder size={16} />}
            rightSection={id === project.id && <IconCheck size={16} />}
            onClick={() => openProject(id)}
          >
            {name}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item leftSection={<IconUsers size={16} />} component={Link} to="/project">
          Members and settings
        </Menu.Item>
        <Menu.Item leftSection={<IconPlus size={16} />} onClick={() => askText("New project", "", create)}>
          New project…
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

export function AccountMenu() {
  const { me } = useWorkspace();
  const signOut = useMutation({
    mutationFn: () => api.DELETE("/api/v1/session"),
    // A fresh page holds nothing of this person's for the next one.
    onSuccess: () => location.assign("/"),
  });
  return (
    <Menu width={240}>
      <Menu.Target>
        <ActionIcon size="lg" aria-label="Account menu">
          <IconUserCircle size={21} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>
          <Text size="sm" fw={600} c="var(--mantine-color-text)" truncate>
            {me.name}
          </Text>
          Strandline {me.version}
        </Menu.Label>
        <Menu.Item leftSection={<IconKey size={16} />} component={Link} to="/account">
          Account and API tokens
        </Menu.Item>
        <Menu.Item leftSection={<IconTrash size={16} />} component={Link} to="/trash">
          Trash
        </Menu.Item>
        {me.admin && (
          <Menu.Item leftSection={<IconServer size={16} />} component={Link} to="/admin">
            Administration
          </Menu.Item>
        )}
        <Menu.Item leftSection={<IconApi size={16} />} component="a" href="/docs" target="_blank">
          REST reference
        </Menu.Item>
        <Menu.Divider />
        <Menu.Item leftSection={<IconLogout size={16} />} onClick={() => signOut.mutate()}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
