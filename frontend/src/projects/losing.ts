import { notifications } from "@mantine/notifications";
import { useEffect, useRef } from "react";
import { queries } from "@/api/queries";
import type { Project } from "@/api/types";

/** When a project is taken from the user, everything is fetched anew; if it was the open one, they are told. */
export function useLostProjects(projects: Project[], openId: string) {
  const before = useRef(projects);
  useEffect(() => {
    const lost = before.current.filter(({ id }) => !projects.some((project) => project.id === id));
    before.current = projects;
    if (lost.length) void queries.invalidateQueries();
    for (const { name } of lost.filter(({ id }) => id === openId)) {
      const message = `“${name}” was deleted, or is no longer shared with you. Your own project is open now.`;
      notifications.show({ message, autoClose: false, className: "wraps" });
    }
  }, [projects, openId]);
}
