import { notifications } from "@mantine/notifications";
import { useEffect, useState, useSyncExternalStore } from "react";
import { queries } from "@/api/queries";
import type { Source } from "@/api/types";
import { counted } from "@/common/format";
import { Uploader, type UploadState } from "./uploader";

export function useUploader(onBatch?: Uploader["onBatch"]): Uploader {
  const [uploader] = useState(() => new Uploader());
  useEffect(() => {
    const follow = (report?: Uploader["onBatch"]) => {
      uploader.onBatch = (uploaded) => {
        queries.invalidateQueries();
        report?.(uploaded);
      };
    };
    follow(onBatch);
    return () => follow((uploaded) => announceBatch(uploaded, uploader.state));
  });
  return uploader;
}

/** Uploads go on after the user has left their page, which can then no longer say how they ended. */
function announceBatch(uploaded: Source[], { failures }: UploadState) {
  const [first] = failures;
  if (first) {
    const title = `${counted(failures.length, "file")} did not arrive`;
    notifications.show({
      color: "red",
      title,
      message: `${first.file.name}: ${first.fault.message}`,
      autoClose: false,
    });
  } else if (uploaded.length) {
    notifications.show({
      message: `${counted(uploaded.length, "file")} arrived. Forms offer uploads under Stored files.`,
    });
  }
}

/** Part of an uploader's state. The component draws again only when that part changes. */
export function useUploadState<T>(uploader: Uploader, part: (state: UploadState) => T): T {
  return useSyncExternalStore(uploader.subscribe, () => part(uploader.state));
}
