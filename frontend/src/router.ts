import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent,
  type RouteComponent,
} from "@tanstack/react-router";
import { AccountPage } from "./account/AccountPage";
import { SetPasswordPage, SignInPage } from "./account/SignIn";
import { AdminPage } from "./admin/AdminPage";
import { Loading } from "./common/Loaded";
import { FilesPage } from "./files/FilesPage";
import { FormPage } from "./form/FormPage";
import { HomePage } from "./home/HomePage";
import { ProjectPage } from "./projects/ProjectPage";
import { TrashPage } from "./projects/TrashPage";
import { RunPage } from "./runs/RunPage";
import { RunsPage } from "./runs/RunsPage";
import { Crashed, NotFound } from "./shell/Fallbacks";
import { Shell } from "./shell/Shell";

type Search = Record<string, string | undefined>;

const root = createRootRoute({ validateSearch: (search) => search as Search });
const shell = createRoute({ getParentRoute: () => root, id: "shell", component: Shell });

function page<Path extends string>(path: Path, component: RouteComponent) {
  return createRoute({ getParentRoute: () => shell, path, component });
}

const routeTree = root.addChildren([
  createRoute({ getParentRoute: () => root, path: "/sign-in", component: SignInPage }),
  createRoute({ getParentRoute: () => root, path: "/set-password", component: SetPasswordPage }),
  shell.addChildren([
    page("/", HomePage),
    page("/analyses/$analysis", FormPage),
    page("/runs", RunsPage),
    page("/runs/$runId", RunPage),
    page("/files", FilesPage),
    page("/trash", TrashPage),
    page("/project", ProjectPage),
    page("/account", AccountPage),
    page("/admin", AdminPage),
    page(
      "/manual/$",
      lazyRouteComponent(() => import("./manual/ManualPage"), "ManualPage"),
    ),
    page("$", NotFound),
  ]),
]);

export const router = createRouter({
  routeTree,
  // The router's own parser reads values as JSON, which would turn a sample named 1E5 into 100000.
  parseSearch: (text) => Object.fromEntries(new URLSearchParams(text)),
  stringifySearch: (search: Search) => {
    const given = Object.entries(search).filter((entry): entry is [string, string] => entry[1] !== undefined);
    return given.length ? `?${new URLSearchParams(given)}` : "";
  },
  defaultErrorComponent: Crashed,
  defaultPendingComponent: Loading,
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
