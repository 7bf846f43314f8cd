import { TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";

interface Props {
  label: string;
  initial?: string;
  onSearch: (text: string) => void;
}

/** Reports what was typed once the typing pauses. */
export function Search({ label, initial, onSearch }: Props) {
  const report = useDebouncedCallback(onSearch, 250);
  return (
    <TextInput
      type="search"
      size="xs"
      w="15rem"
      aria-label={label}
      placeholder={label}
      defaultValue={initial}
      leftSection={<IconSearch size={14} />}
      onChange={(event) => report(event.currentTarget.value.trim())}
    />
  );
}
