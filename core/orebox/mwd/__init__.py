"""Rock units down blast holes, from measure-while-drilling readings."""
