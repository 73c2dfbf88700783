export { refreshRules, trustQuery } from './queries';
export { RepositoryConcern } from './repository-concern';
export { OrganisationRules, ProjectRules } from './rules-tabs';
export { SessionRules } from './session-rules';
export { TrustCard } from './trust-card';
