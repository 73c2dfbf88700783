import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { projectsQuery } from '@/components/platform/projects';
import { apiQuery } from '@/components/platform/queries';
import { Field, Input, Select } from '@/components/ui/field';
import type { AuditFilter } from '@/lib/protocol/audit';
import { ruleLayer } from '@/lib/protocol/permissions';
import { CATEGORY_NAMES, inWords } from './audit-wording';
import type { ChangeFilter } from './use-audit-filter';

type Named = { id: string; name: string };

const CATEGORIES = Object.entries(CATEGORY_NAMES).map(([id, name]) => ({ id, name }));
const LAYERS = ruleLayer.options.map((id) => ({ id, name: inWords(id) }));
const OUTCOMES = [
  { id: 'allow', name: 'Allowed' },
  { id: 'deny', name: 'Denied' },
];

export function AuditFilters({ filter, change }: { filter: AuditFilter; change: ChangeFilter }): ReactNode {
  const projects = useQuery(projectsQuery).data;
  const users = useQuery(apiQuery('/users')).data?.users;

  const choice = (name: keyof AuditFilter, label: string, known: Named[] = []): ReactNode => {
    const value = filter[name] ?? '';
    const listed = [{ id: '', name: 'Any' }, ...known];
    // A link may name a project that has been deleted since.
    const all = listed.some(({ id }) => id === value) ? listed : [...listed, { id: value, name: value }];
    const options = all.map((option) => ({ value: option.id, label: option.name }));
    return (
      <Field label={label}>
        <Select value={value} options={options} onValue={(chosen) => change({ [name]: chosen })} />
      </Field>
    );
  };
  const typed = (name: keyof AuditFilter, label: string, placeholder: string): ReactNode => (
    <Field label={label}>
      <Input
        type="search"
        placeholder={placeholder}
        value={filter[name] ?? ''}
        onValue={(text) => change({ [name]: text })}
      />
    </Field>
  );
  const day = (name: 'from' | 'to', label: string): ReactNode => (
    <Field label={label}>
      <Input
        type="date"
        value={filter[name]?.slice(0, 10) ?? ''}
        onValue={(date) => change({ [name]: date })}
      />
    </Field>
  );

  return (
    <search className="grid grid-cols-2 gap-x-2 gap-y-2.5 md:grid-cols-5">
      <div className="col-span-2">{typed('text', 'Search', 'A command, path, host or name')}</div>
      {choice('category', 'Category', CATEGORIES)}
      {choice('outcome', 'Outcome', OUTCOMES)}
      {choice('personId', 'Person', users)}
      {choice('projectId', 'Project', projects)}
      {typed('rule', 'Rule', 'Any')}
      {choice('layer', 'Layer', LAYERS)}
      {day('from', 'From')}
      {day('to', 'To')}
    </search>
  );
}
