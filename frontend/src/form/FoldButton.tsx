import { Button, type ElementProps } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";

// Its words may list several fields.
const WRAPPING = {
  root: { height: "auto", minHeight: "var(--button-height)" },
  label: { whiteSpace: "normal", textAlign: "left", lineHeight: 1.3 },
} as const;

/** Shows the fields that few people need. */
export function FoldButton({ icon: Icon, ...button }: { icon: Icon } & ElementProps<"button", "color">) {
  const icon = <Icon size={15} />;
  return <Button variant="subtle" size="compact-sm" w="fit-content" styles={WRAPPING} leftSection={icon} {...button} />;
}
