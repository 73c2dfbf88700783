export { refreshRules, trustQuery } from './queries';
export { RepositoryConcern, TrustCard } from './repository-rules';
export { OrganisationRules, ProjectRules, SessionRules } from './rule-pages';
