import { queryOptions } from '@tanstack/react-query';
import { api, type Body } from './api';
import { type ApiQuery, apiQuery, queries } from './queries';

export const projectsQuery = queryOptions({
  ...apiQuery('/projects'),
  select: ({ projects }) => projects,
});

export function projectQuery(id: string): ApiQuery<'/projects/{id}'> {
  return apiQuery('/projects/{id}', { id });
}

export async function changeProject(id: string, body: Body<'patch', '/projects/{id}'>): Promise<void> {
  queries.setQueryData(projectQuery(id).queryKey, await api.patch('/projects/{id}', { id, body }));
}
