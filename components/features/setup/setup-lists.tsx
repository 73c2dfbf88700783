// The services, start commands and checks of the set-up form, as rows of text.
import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, IconButton } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { Part } from '@/components/ui/part';
import { WritingBox } from '@/components/ui/writing-box';
import type { ServiceChoice } from '@/lib/protocol/services';
import {
  type Check,
  CHECK_LIMIT_SECONDS,
  MAX_CHECKS,
  MAX_SERVICES,
  MAX_START_COMMANDS,
} from '@/lib/protocol/setup';
import type { StartCommand } from '@/lib/protocol/start';

const CODE = 'max-h-64 min-h-8 font-mono text-xs/5 wrap-anywhere';

export type ServiceRow = { name: string; image: string; ports: string; env: string };
export type StartRow = { name: string; command: string; port: string };
export type CheckRow = { name: string; command: string; seconds: string };

/** A value that would not survive as one plain line is quoted, as in JSON. */
export function serviceRow({ name, image, ports = [], env = {} }: ServiceChoice): ServiceRow {
  const lines = Object.entries(env).map(
    ([key, value]) => `${key}=${/^["\s]|\s$|[\r\n]/.test(value) ? JSON.stringify(value) : value}`,
  );
  return { name, image, ports: ports.join(', '), env: lines.join('\n') };
}

export function serviceOf({ name, image, ports, env }: ServiceRow): ServiceChoice {
  const entries = env.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(line.trim()) ?? [];
    const unreadable = new Error(
      `Line ${index + 1} of the variables of “${name}” is not of the form NAME=value.`,
    );
    if (!key) throw unreadable;
    try {
      return [[key.trim(), value.trim().startsWith('"') ? String(JSON.parse(value)) : value.trim()]];
    } catch {
      throw unreadable;
    }
  });
  const listed = ports.match(/[^\s,]+/g)?.map((port) => (/^\d+$/.test(port) ? Number(port) : port));
  return {
    name: name.trim(),
    image,
    ports: listed,
    env: entries.length > 0 ? Object.fromEntries(entries) : undefined,
  };
}

export const startRow = ({ name, command, port }: StartCommand): StartRow => ({
  name,
  command,
  port: String(port ?? ''),
});
export const startOf = ({ port, ...row }: StartRow): StartCommand => ({
  ...row,
  port: port ? Number(port) : undefined,
});

export const checkRow = ({ name, command, timeoutSeconds }: Check): CheckRow => ({
  name,
  command,
  seconds: String(timeoutSeconds ?? ''),
});
export const checkOf = ({ seconds, ...row }: CheckRow): Check => ({
  ...row,
  timeoutSeconds: seconds ? Number(seconds) : undefined,
});

type ListProps<Row> = { value: Row[]; onValue: (rows: Row[]) => void; hint: ReactNode };

type RowsProps<Row> = ListProps<Row> & {
  label: string;
  noun: string;
  max: number;
  blank: Row;
  children: (bind: (key: keyof Row) => { value: string; onValue: (text: string) => void }) => ReactNode;
};

function Rows<Row extends Record<keyof Row, string>>(props: RowsProps<Row>): ReactNode {
  const { value: rows, onValue, label, noun, hint, max, blank, children } = props;
  return (
    <Part label={label} hint={hint}>
      {rows.map((row, index) => (
        <fieldset
          key={index}
          aria-label={`${noun} ${index + 1}`}
          className="flex min-w-0 items-start gap-2 rounded-md border p-2.5"
        >
          <div className="grid min-w-0 flex-1 grid-cols-2 gap-2 sm:grid-cols-4">
            {children((key) => ({
              value: row[key],
              onValue: (text) => onValue(rows.with(index, { ...row, [key]: text })),
            }))}
          </div>
          <IconButton
            size="sm"
            icon={Trash2}
            label={`Remove ${noun} ${index + 1}`}
            onClick={() => onValue(rows.toSpliced(index, 1))}
          />
        </fieldset>
      ))}
      <div>
        <Button size="sm" icon={Plus} disabled={rows.length >= max} onClick={() => onValue([...rows, blank])}>
          Add {noun}
        </Button>
      </div>
    </Part>
  );
}

export function ServiceRows(props: ListProps<ServiceRow>): ReactNode {
  return (
    <Rows
      {...props}
      label="Services"
      noun="service"
      max={MAX_SERVICES}
      blank={{ name: '', image: '', ports: '', env: '' }}
    >
      {(bind) => (
        <>
          <TextField label="Name" required placeholder="db" {...bind('name')} />
          <TextField label="Ports" placeholder="5432" {...bind('ports')} />
          <div className="col-span-2">
            <TextField label="Image" required placeholder="postgres:17" {...bind('image')} />
          </div>
          <div className="col-span-full">
            <Part label="Variables">
              <WritingBox
                label="Variables"
                className={CODE}
                spellCheck={false}
                placeholder="POSTGRES_PASSWORD=local"
                {...bind('env')}
              />
            </Part>
          </div>
        </>
      )}
    </Rows>
  );
}

export function StartRows(props: ListProps<StartRow>): ReactNode {
  return (
    <Rows
      {...props}
      label="Start commands"
      noun="start command"
      max={MAX_START_COMMANDS}
      blank={{ name: '', command: '', port: '' }}
    >
      {(bind) => (
        <>
          <TextField label="Name" required placeholder="web" {...bind('name')} />
          <TextField label="Port" type="number" min={1} max={65_535} placeholder="3000" {...bind('port')} />
          <div className="col-span-2">
            <Part label="Command">
              <WritingBox
                label="Command"
                className={CODE}
                spellCheck={false}
                placeholder="npm run dev"
                {...bind('command')}
              />
            </Part>
          </div>
        </>
      )}
    </Rows>
  );
}

export function CheckRows(props: ListProps<CheckRow>): ReactNode {
  return (
    <Rows
      {...props}
      label="Checks"
      noun="check"
      max={MAX_CHECKS}
      blank={{ name: '', command: '', seconds: '' }}
    >
      {(bind) => (
        <>
          <TextField label="Name" required placeholder="tests" {...bind('name')} />
          <TextField
            label="Limit in seconds"
            type="number"
            min={1}
            placeholder={String(CHECK_LIMIT_SECONDS)}
            {...bind('seconds')}
          />
          <div className="col-span-2">
            <Part label="Command">
              <WritingBox
                label="Command"
                className={CODE}
                spellCheck={false}
                placeholder="npm test"
                {...bind('command')}
              />
            </Part>
          </div>
        </>
      )}
    </Rows>
  );
}
