CREATE TABLE `model_profiles` (
	`address` text NOT NULL,
	`model` text NOT NULL,
	`learnt` text NOT NULL,
	`edited` text NOT NULL,
	PRIMARY KEY(`address`, `model`)
);
--> statement-breakpoint
ALTER TABLE `model_endpoints` ADD `provider` text;--> statement-breakpoint
ALTER TABLE `model_endpoints` ADD `api` text;--> statement-breakpoint
ALTER TABLE `model_endpoints` ADD `region` text;--> statement-breakpoint
ALTER TABLE `model_endpoints` ADD `project` text;