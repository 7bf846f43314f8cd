import { Select } from "@mantine/core";
import { useDebouncedValue, useDisclosure } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { labelledValuesQuery, type ValueSource } from "@/api/results";
import { useLabel } from "./values";

interface Props {
  source: ValueSource;
  label: string;
  value: string;
  clearable: boolean;
  /** Inside a popover the list must be its child, or choosing would count as a click outside. */
  inPopover?: boolean;
  onChange: (value: string | undefined) => void;
}

const MOST_LISTED = 100;

/** One of a column's values. There may be millions, so the server searches them. */
export function ValuePicker({ source, value, inPopover, onChange, ...field }: Props) {
  const [typed, setTyped] = useState("");
  const label = useLabel(value, source);
  const [search] = useDebouncedValue(typed === label ? "" : typed, 200);
  const [opened, { open, close }] = useDisclosure();
  const values = useQuery({
    ...labelledValuesQuery(source, search, MOST_LISTED),
    enabled: opened,
    placeholderData: keepPreviousData,
  });
  const found = values.data ?? [];
  const listed = (wanted: string) => found.some((option) => option.value === wanted);
  return (
    <Select
      {...field}
      size="xs"
      miw="9rem"
      title={label === value ? value : `${label}\n${value}`}
      searchable
      allowDeselect={false}
      placeholder="Type to search"
      nothingFoundMessage={values.isFetching ? "Searching…" : (values.error?.message ?? "Nothing matches")}
      comboboxProps={{ withinPortal: !inPopover, width: "max-content", position: "bottom-start" }}
      styles={{ dropdown: { minWidth: "11rem", maxWidth: "min(40rem, 90vw)" } }}
      data={(listed(value) ? found : [...found, { value, label }]).filter((option) => option.value)}
      filter={({ options }) => options.filter((option) => "value" in option && listed(option.value))}
      value={value || null}
      onSearchChange={setTyped}
      onFocus={(event) => event.currentTarget.select()}
      onDropdownOpen={open}
      onDropdownClose={close}
      onChange={(chosen) => onChange(chosen ?? undefined)}
    />
  );
}
