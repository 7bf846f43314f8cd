import { PasswordInput } from "@mantine/core";
import { ApiError } from "@/api/fault";
import type { Fields } from "@/common/ActionForm";

export function NewPasswordFields() {
  return (
    <>
      <PasswordInput name="password" label="New password" autoComplete="new-password" required />
      <PasswordInput name="again" label="New password again" autoComplete="new-password" required />
    </>
  );
}

export function newPassword(field: Fields): string {
  if (field("password") !== field("again")) throw new ApiError({ message: "The two passwords differ." });
  return field("password");
}
