import { Button, EmptyState } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconMapOff } from "@tabler/icons-react";
import { Link } from "@tanstack/react-router";
import { faultOf } from "@/api/fault";
import { Problem } from "@/common/Problem";

export function NotFound({
  title = "There is no such page",
  description = "The link may be mistyped, or made for another release.",
}) {
  useDocumentTitle("Not found · Strandline");
  return (
    <EmptyState py="xl" icon={<IconMapOff />} title={title} description={description}>
      <Button component={Link} to="/" variant="default">
        See the analyses
      </Button>
    </EmptyState>
  );
}

export function Crashed({ error }: { error: unknown }) {
  return (
    <Problem title="This could not be shown" fault={faultOf(error)}>
      <Button size="compact-sm" variant="default" mt="xs" onClick={() => location.reload()}>
        Reload the page
      </Button>
    </Problem>
  );
}
