import { createContext, use } from "react";
import type { Me, Project } from "@/api/types";

/** Who is signed in, and the project that they are looking at. */
interface Workspace {
  me: Me;
  projects: Project[];
  project: Project;
  openProject: (id: string) => void;
}

export const WorkspaceContext = createContext<Workspace | null>(null);

export function canEdit(project: Project | undefined): boolean {
  return project !== undefined && project.role !== "viewer";
}

/** `destination` takes new files and runs: the open project, or the user's own if they may only view that one. */
export function useWorkspace(): Workspace & { destination: Project } {
  const workspace = use(WorkspaceContext) as Workspace;
  const { me, projects, project } = workspace;
  const own = projects.find(({ id }) => id === me.project) ?? project;
  return { ...workspace, destination: canEdit(project) ? project : own };
}

/** Gives a project's name, if the user can see that project. */
export function useProjectName(): (id: string) => string | undefined {
  const { projects } = useWorkspace();
  return (wanted) => projects.find(({ id }) => id === wanted)?.name;
}

export function useCanEdit(projectId: string): boolean {
  return canEdit(useWorkspace().projects.find(({ id }) => id === projectId));
}
