"""The container's entry point in SageMaker Training and Processing jobs."""
