import { clsx } from 'clsx';
import { type ComponentProps, type ReactNode, useEffect } from 'react';

type Props<Item> = Omit<ComponentProps<'div'>, 'children'> & {
  id: string;
  items: Item[];
  keyOf: (item: Item) => string;
  active: number;
  onChoose: (item: Item) => void;
  children: (item: Item) => ReactNode;
};

/** For the `aria-activedescendant` of the text box that steers a list. */
export function optionId(listId: string, index: number): string {
  return `${listId}-${index}`;
}

/** A list that is steered from a text box, which keeps the focus. */
export function Listbox<Item>({
  items,
  keyOf,
  active,
  onChoose,
  children,
  className,
  ...list
}: Props<Item>): ReactNode {
  const activeId = items[active] && optionId(list.id, active);
  useEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: 'nearest' });
  }, [activeId]);

  /* oxlint-disable jsx-a11y/prefer-tag-over-role -- a native list cannot be steered from a text box */
  return (
    <div
      role="listbox"
      tabIndex={-1}
      className={clsx('scroll-py-1 overflow-y-auto p-1', className)}
      onMouseDown={(event) => event.preventDefault()}
      {...list}
    >
      {items.map((item, index) => (
        <button
          key={keyOf(item)}
          id={optionId(list.id, index)}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          className="flex h-7 w-full items-center gap-2 rounded px-2 text-left whitespace-nowrap hover:bg-hover aria-selected:bg-accent-soft pointer-coarse:h-9"
          onClick={() => onChoose(item)}
        >
          {children(item)}
        </button>
      ))}
    </div>
  );
}
