import { queryOptions } from '@tanstack/react-query';
import { type ApiQuery, apiQuery } from './queries';

export const projectsQuery = queryOptions({
  ...apiQuery('/projects'),
  select: ({ projects }) => projects,
});

export function projectQuery(id: string): ApiQuery<'/projects/{id}'> {
  return apiQuery('/projects/{id}', { id });
}
