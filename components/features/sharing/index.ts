export { exportItems, sharedExportItems, unredactedExportItems } from './export-items';
export { HiddenTexts } from './link-form';
export { LinkForm } from './link-form';
export { OwnShares, ShareList, SharesTab } from './share-list';
export { SnapshotView } from './snapshot-view';
