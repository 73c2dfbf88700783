ALTER TABLE `sessions` RENAME COLUMN "review" TO "origin";--> statement-breakpoint
ALTER TABLE `sessions` ADD `trusted` integer DEFAULT true NOT NULL;--> statement-breakpoint
UPDATE `sessions` SET `trusted` = false, `origin` = json_set(`origin`, '$.kind', 'pull-request') WHERE `origin` IS NOT NULL;
