import { ImagePlus } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { IconButton } from '@/components/ui/button';

type Props = { disabled: boolean; onFiles: (files: File[]) => void };

export function AttachButton({ disabled, onFiles }: Props): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton
        size="sm"
        label="Attach images"
        icon={ImagePlus}
        disabled={disabled}
        className="pointer-coarse:size-8"
        onClick={() => picker.current?.click()}
      />
      <input
        ref={picker}
        hidden
        multiple
        type="file"
        accept="image/png,image/jpeg,image/gif,image/webp"
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          // Otherwise the same file could not be picked twice.
          target.value = '';
        }}
      />
    </>
  );
}
