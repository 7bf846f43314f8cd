import { useSessionStorage } from "@mantine/hooks";
import { useLocation } from "@tanstack/react-router";
import { useState } from "react";
import { useWorkspace } from "@/shell/workspace";

/**
 * State that belongs to this entry of the browser's history. It outlasts a reload, signing in again, and going to
 * another page and back; a link to the same page starts from `initial`.
 */
export function useKept<T>(name: string, initial: T): [T, (change: (held: T) => T) => void] {
  const { me } = useWorkspace();
  const { pathname, state } = useLocation();
  // The location moves on before this page is gone.
  const [{ key, ...first }] = useState({ key: `${me.id} ${pathname} ${name}`, entry: state.__TSR_key, value: initial });
  const [kept, keep] = useSessionStorage({ key, defaultValue: first, getInitialValueInEffect: false, sync: false });
  const own = ({ entry, value }: typeof first) => (entry === first.entry ? value : first.value);
  return [own(kept), (change) => keep((held) => ({ entry: first.entry, value: change(own(held)) }))];
}
