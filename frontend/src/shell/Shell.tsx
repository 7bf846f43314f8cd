import { ActionIcon, Button, Group, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { ModalsProvider } from "@mantine/modals";
import { IconMoon, IconSun } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link, Outlet } from "@tanstack/react-router";
import { SignIn } from "@/account/SignIn";
import { meQuery, projectsQuery } from "@/api/queries";
import type { Me, Project } from "@/api/types";
import { Loaded } from "@/common/Loaded";
import { useLostProjects } from "@/projects/losing";
import { AccountMenu, ProjectMenu } from "./Menus";
import { WorkspaceContext } from "./workspace";

/** Signing in happens at the address that was asked for, so a link to a result still leads there. */
export function Shell() {
  const me = useQuery(meQuery);
  const projects = useQuery({ ...projectsQuery, enabled: Boolean(me.data) });
  if (me.data === null) return <SignIn />;
  if (me.data && projects.data) return <SignedIn me={me.data} projects={projects.data} />;
  return (
    <main className="page">
      {me.data ? <Loaded query={projects}>{() => null}</Loaded> : <Loaded query={me}>{() => null}</Loaded>}
    </main>
  );
}

function SignedIn({ me, projects }: { me: Me; projects: Project[] }) {
  const [openId, openProject] = useLocalStorage({
    key: `strandline-project-${me.id}`,
    defaultValue: me.project,
    getInitialValueInEffect: false,
    // Another tab's choice must not change where this tab's uploads go.
    sync: false,
  });
  useLostProjects(projects, openId);
  const project = (projects.find(({ id }) => id === openId) ?? projects[0]) as Project;
  return (
    <WorkspaceContext value={{ me, projects, project, openProject }}>
      <ModalsProvider>
        <Masthead />
        <main className="page" id="content" tabIndex={-1}>
          <Outlet />
        </main>
      </ModalsProvider>
    </WorkspaceContext>
  );
}

function Masthead() {
  const { toggleColorScheme } = useMantineColorScheme();
  const dark = useComputedColorScheme() === "dark";
  return (
    <header className="masthead">
      <Button className="skip-link" onClick={() => document.getElementById("content")?.focus()}>
        Skip to the content
      </Button>
      <Group className="page" gap="0 1.5rem" mih={54}>
        <Link to="/" className="wordmark">
          <img src="/logo.svg" alt="" width={28} height={28} />
          Strandline
        </Link>
        <Group component="nav" aria-label="Main" gap={0} h={54} flex={1} wrap="nowrap">
          <Link to="/" className="tab-link" activeOptions={{ exact: true }}>
            Analyses
          </Link>
          <Link to="/runs" className="tab-link">
            Runs
          </Link>
          <Link to="/files" className="tab-link">
            Files
          </Link>
          <Link to="/manual/$" params={{ _splat: "" }} className="tab-link">
            Manual
          </Link>
        </Group>
        <Group gap={6} py={6}>
          <ProjectMenu />
          <ActionIcon
            size="lg"
            aria-label={dark ? "Use light colours" : "Use dark colours"}
            onClick={toggleColorScheme}
          >
            {dark ? <IconSun size={18} /> : <IconMoon size={18} />}
          </ActionIcon>
          <AccountMenu />
        </Group>
      </Group>
    </header>
  );
}
