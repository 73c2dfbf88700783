export { type BranchChoice, BranchFields } from './branch-fields';
export { BranchPattern } from './branch-pattern';
