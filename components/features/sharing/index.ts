export { exportItems, sharedExportItems, unredactedExportItems } from './export-items';
export { HiddenTexts } from './hidden-texts';
export { LinkForm } from './link-form';
export { OwnShares, ShareList } from './share-list';
export { SharesTab } from './shares-tab';
export { SnapshotView } from './snapshot-view';
