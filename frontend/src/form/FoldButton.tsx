import { Button, type ElementProps } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";

/** Shows the fields that few people need. */
export function FoldButton({ icon: Icon, ...button }: { icon: Icon } & ElementProps<"button", "color">) {
  return <Button variant="subtle" size="compact-sm" w="fit-content" leftSection={<Icon size={15} />} {...button} />;
}
