import { Link } from "@tanstack/react-router";

/** For a `renderRoot` that leads to a page of the manual, such as `analyses/haplotypes`. */
export function manualLink(page: string, target?: "_blank") {
  return (props: object) => <Link {...props} to="/manual/$" params={{ _splat: page }} target={target} />;
}
