from inspections.forms.importing import DATE_ORDERS, ImportOptions, UploadForm

__all__ = ["DATE_ORDERS", "ImportOptions", "UploadForm"]
