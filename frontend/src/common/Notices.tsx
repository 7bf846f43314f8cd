import { Anchor, Group, Paper, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconAlertTriangle, IconInfoCircle } from "@tabler/icons-react";
import type { Notice } from "@/api/types";
import { foldNotices } from "./folding";

export function Notices({ notices, most = 2 }: { notices: Notice[]; most?: number }) {
  const [unfolded, { toggle }] = useDisclosure();
  const { all, shown, label } = foldNotices(notices, most);
  if (!notices.length) return null;
  return (
    <Paper px="md" py="xs" component="section" aria-label="Notices">
      <Stack gap={4} align="start">
        {(unfolded ? all : shown).map(({ code, message, level }) => (
          <Group key={code + message} gap="xs" wrap="nowrap" align="start" data-notice={code} title={code}>
            {level === "warning" ? (
              <IconAlertTriangle {...ICON} aria-label="Warning" color="var(--mantine-color-yellow-light-color)" />
            ) : (
              <IconInfoCircle {...ICON} aria-label="Note" color="var(--mantine-color-dimmed)" />
            )}
            <Text size="sm" className="wraps" fw={level === "warning" ? 500 : undefined}>
              {message}
            </Text>
          </Group>
        ))}
        {all.length > shown.length && (
          <Anchor component="button" type="button" ml={27} onClick={toggle} aria-expanded={unfolded}>
            {unfolded ? "Show fewer" : `Show ${label}`}
          </Anchor>
        )}
      </Stack>
    </Paper>
  );
}

const ICON = { size: 17, role: "img", style: { flex: "none", marginTop: 2 } };
