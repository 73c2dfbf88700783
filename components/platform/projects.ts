import { queryOptions, type UseQueryOptions } from '@tanstack/react-query';
import { type Project, project, projectList } from '@/lib/protocol/projects';
import { api } from './api';

export const projectsQuery = queryOptions({
  queryKey: ['projects'],
  queryFn: async () => (await api.get('/projects', projectList)).projects,
});

export function projectQuery(id: string): UseQueryOptions<Project> {
  return { queryKey: ['project', id], queryFn: () => api.get(`/projects/${id}`, project) };
}
