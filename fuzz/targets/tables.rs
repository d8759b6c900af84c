#![no_main]

joblens_fuzz::target!(tables, mutate::text);
