export { ChoosePasswordPage, SetupPage, SignInPage } from './account-pages';
export { ApiTokens } from './api-tokens';
export { OwnAccount } from './own-account';
export { PeopleTab } from './people/people-tab';
export { SignInTab } from './people/sign-in-tab';
export { Avatar, PersonLabel } from './person-label';
export { SignedIn } from './account-pages';
